"""`python -m setdown`."""

import sys

from setdown.cli.main import main

sys.exit(main())

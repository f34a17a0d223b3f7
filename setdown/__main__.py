"""`python -m setdown`."""

import sys

from setdown.cli import main

sys.exit(main())

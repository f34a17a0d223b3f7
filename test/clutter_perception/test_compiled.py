"""A read-only install. A file where a folder should be makes it unwritable even for root."""

import os
import subprocess
import sys

import pytest

MODULE = """
from clutter_perception.compiled import kernel

@kernel
def twice(number):
    return 2 * number

print(twice(21))
"""


@pytest.mark.parametrize("has_home", [True, False])
def test_a_kernel_runs_where_nothing_can_be_stored_beside_it(tmp_path, has_home):
    (tmp_path / "module.py").write_text(MODULE)
    (tmp_path / "__pycache__").touch()
    home = tmp_path / ("home" if has_home else "__pycache__")
    environment = {
        **os.environ,
        "HOME": str(home),
        "XDG_CACHE_HOME": str(home),
        "NUMBA_CACHE_DIR": "",
    }
    assert (
        subprocess.check_output([sys.executable, tmp_path / "module.py"], env=environment)
        == b"42\n"
    )
    assert any((tmp_path / "home").rglob("*twice*.nbc")) == has_home

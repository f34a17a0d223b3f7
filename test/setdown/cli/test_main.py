"""What the `setdown` command says when an install lacks something."""

import subprocess
import sys

from numba import njit

from setdown.cli.progress import showing_compilation


def test_a_command_names_the_extra_that_it_needs():
    code = "import sys; sys.modules['mujoco'] = None; import setdown.__main__"
    ended = subprocess.run([sys.executable, "-c", code, "demo"], capture_output=True, text=True)
    assert ended.returncode == 2
    assert ended.stderr.count("\n") == 1 and "pip install '.[sim]'" in ended.stderr


def test_compiling_is_shown_and_a_compiled_kernel_is_silent(capsys):
    twice = njit(lambda number: 2 * number)
    for is_new in (True, False):
        with showing_compilation():
            twice(1)
        assert ("compiling kernels" in capsys.readouterr().err) == is_new

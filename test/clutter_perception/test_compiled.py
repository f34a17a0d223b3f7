"""The cache of compiled kernels."""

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
    """A file where a folder should be makes it unwritable even for root."""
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


def test_a_kernel_that_the_build_compiled_elsewhere_is_not_compiled_again(tmp_path):
    built = tmp_path / "build" / "__pycache__"
    setting = f"import clutter_perception.compiled as c; c.BUILT = c.Path({str(built)!r})"
    hits = []
    for folder in (tmp_path / "build", tmp_path / "installed"):
        folder.mkdir()
        source = f"{setting}\n{MODULE}print(sum(twice.stats.cache_hits.values()))"
        (folder / "module.py").write_text(source)
        environment = {**os.environ, "NUMBA_CACHE_DIR": ""}
        said = subprocess.check_output([sys.executable, folder / "module.py"], env=environment)
        hits.append(said.split())
    assert hits == [[b"42", b"0"], [b"42", b"1"]]


INNER = """
from clutter_perception.compiled import kernel
from constants import FACTOR

@kernel
def scale(number):
    return FACTOR * number + {offset}
"""
OUTER = """
from clutter_perception.compiled import kernel
{imports}

@kernel
def answer(number):
    return {call}(number)

print(answer(10), sum(answer.stats.cache_hits.values()))
"""


@pytest.mark.parametrize(
    ("imports", "call"), [("from inner import scale", "scale"), ("import inner", "inner.scale")]
)
def test_a_cached_kernel_follows_the_kernels_and_constants_of_other_files(tmp_path, imports, call):
    (tmp_path / "outer.py").write_text(OUTER.format(imports=imports, call=call))

    def answer_and_cache_hits(factor, offset):
        (tmp_path / "constants.py").write_text(f"FACTOR = {factor}")
        (tmp_path / "inner.py").write_text(INNER.format(offset=offset))
        return subprocess.check_output([sys.executable, "-B", tmp_path / "outer.py"]).split()

    assert answer_and_cache_hits(2, 0) == [b"20", b"0"]
    assert answer_and_cache_hits(2, 0) == [b"20", b"1"]
    assert answer_and_cache_hits(2, 1) == [b"21", b"0"]
    assert answer_and_cache_hits(3, 1) == [b"31", b"0"]

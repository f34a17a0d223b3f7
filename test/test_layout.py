"""What the code imports: from itself, and against what an install brings."""

import ast
import re
import sys
from functools import cache
from graphlib import TopologicalSorter
from itertools import count
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parents[1]
FORBIDDEN = {
    "clutter_perception": {"recognition", "placement_planner", "setdown"},
    "recognition": {"placement_planner", "setdown"},
    "placement_planner": {"recognition", "setdown"},
}
ROS = {
    "rclpy",
    "tf2_ros",
    "cv_bridge",
    "sensor_msgs_py",
    "setdown_interfaces",
    "builtin_interfaces",
    "launch",
}
PACKAGES = (*FORBIDDEN, "setdown")
EXTRAS = ("jax", "optax", "pyoctomap")
"""Only training on simulated scans and one benchmark need them, and each says so."""
BROUGHT_BY = {
    "coal": "pinocchio",
    "cv2": "opencv",
    "hppfcl": "pinocchio",
    "llvmlite": "numba",
    "lzf": "python-neo-lzf",
    "PIL": "pil",
    "tf2_ros": "tf2_ros_py",
    "threadpoolctl": "sklearn",
}
"""The modules that a robot gets under another name."""


@cache
def imports(path):
    nodes = list(ast.walk(ast.parse(path.read_bytes())))
    whole = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return whole + [node.module for node in nodes if isinstance(node, ast.ImportFrom)]


@pytest.mark.parametrize("package", FORBIDDEN)
def test_imports_run_one_way_and_only_nodes_use_ros(package):
    paths = list((ROOT / package).rglob("*.py"))
    assert paths
    for path in paths:
        for name in imports(path):
            first, *rest = name.split(".")
            assert first not in FORBIDDEN[package], (path, name)
            uses_ros = first in ROS or first.endswith("_msgs") or rest[:1] == ["nodes"]
            assert "nodes" in path.relative_to(ROOT).parts or not uses_ros, (path, name)


def test_a_robots_install_brings_all_that_is_imported():
    keys = {entry.text for entry in ElementTree.parse(ROOT / "package.xml").findall("exec_depend")}
    from_pypi = re.findall(r"^[\w-]+", (ROOT / "requirements/robot.txt").read_text(), re.MULTILINE)
    paths = [path for folder in (*PACKAGES, "launch") for path in (ROOT / folder).rglob("*.py")]
    modules = {name.partition(".")[0] for path in paths for name in imports(path)}
    for module in modules - {*PACKAGES, *EXTRAS, *sys.stdlib_module_names}:
        name = BROUGHT_BY.get(module, module)
        assert {name, f"python3-{name}"} & keys or name.replace("_", "-") in from_pypi, module


def test_the_packages_have_the_changelogs_newest_version():
    version = re.findall(
        r"^## ([\d.]+)", (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"), re.MULTILINE
    )[0]
    assert f'version="{version}"' in (ROOT / "setup.py").read_text()
    for folder in (ROOT, ROOT / "interfaces"):
        assert ElementTree.parse(folder / "package.xml").findtext("version") == version


def test_no_two_files_or_folders_import_each_other_even_through_others():
    """Each import is an edge between the two entries of the folder in which their paths part."""
    modules = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts): path
        for package in PACKAGES
        for path in (ROOT / package).rglob("*.py")
    }
    graph = TopologicalSorter()
    for module, path in modules.items():
        for name in imports(path) + imported_names(path):
            target = name if name in modules else f"{name}.__init__"
            if target in modules and target != module:
                ours, theirs = module.split("."), target.split(".")
                depth = next(n for n in count(1) if ours[:n] != theirs[:n])
                graph.add(".".join(ours[:depth]), ".".join(theirs[:depth]))
    assert len(list(graph.static_order())) > 300


def test_no_private_part_of_a_library_is_imported():
    for path in (path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        for name in imports(path) + imported_names(path):
            assert not re.search(r"\._[a-z]", name), (path, name)


def imported_names(path):
    """The `a.b` of each `from a import b`, which may be a module."""
    nodes = [n for n in ast.walk(ast.parse(path.read_bytes())) if isinstance(n, ast.ImportFrom)]
    return [f"{node.module}.{alias.name}" for node in nodes for alias in node.names]


def test_every_link_in_the_packages_leads_somewhere():
    links = [path for name in PACKAGES for path in (ROOT / name).rglob("*") if path.is_symlink()]
    assert links and all(link.exists() for link in links)

"""Writes docs/nodes.md and config/setdown.yaml from the nodes themselves: `make reference`."""

import json
import sys
from collections.abc import Iterator
from importlib import import_module
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import rclpy

from clutter_perception.files.atomic import replacing
from clutter_perception.nodes.common.base import Port, SetdownNode
from clutter_perception.nodes.common.parameters import limits
from clutter_perception.settings import Tunable
from setdown.launching.loopback import private_graph

Ports = dict[type[SetdownNode], list[Port]]

INTRODUCTION = """# The nodes

`make reference` writes this page and `config/setdown.yaml` from the code.

Each node is an executable of the package `setdown`. Topic names are relative, so namespaces and remapping work.
Every node publishes its troubles on `/diagnostics`, and those that need TF listen to `/tf` and `/tf_static`.
Publishers are reliable. A subscription turns best effort or volatile when its publisher is.

A parameter may be changed while the node runs, unless it is marked *fixed*. One that is misspelt, of the wrong type or
out of range is refused by name; at the start, the node then exits with status 2.
"""


def node_types() -> list[type[SetdownNode]]:
    """The class of each executable that is a node."""
    found: list[type[SetdownNode]] = []
    for entry in distribution("setdown").entry_points:
        members = vars(import_module(entry.module)).values()
        found += [
            one
            for one in members
            if isinstance(one, type) and getattr(one, "NAME", None) == entry.name
        ]
    order = ("clutter_perception", "recognition", "placement_planner", "setdown")
    return sorted(found, key=lambda one: (order.index(one.__module__.split(".")[0]), one.NAME))


def find_ports() -> Ports:
    """Each node is made, in a graph of its own, and never spun."""
    ports = {}
    with private_graph():
        context = rclpy.Context()
        rclpy.init(args=[], context=context)
        for node_type in node_types():
            node = node_type(context=context)
            ports[node_type] = node.ports
            node.finish()
            node.destroy_node()
        context.shutdown()
    return ports


def _tunables(node_type: type[SetdownNode]) -> dict[str, Tunable]:
    return {
        name: tunable for group in node_type.SETTINGS for name, tunable in group.tunables().items()
    }


def _yaml(value: Any) -> str:
    """YAML 1.1 takes 1e-05 for text."""
    return (
        f"{value:.10f}".rstrip("0")
        if isinstance(value, float) and 0 < abs(value) < 1e-4
        else json.dumps(value)
    )


def parameter_file(ports: Ports) -> Iterator[str]:
    yield "# Every parameter at its default. Copy this file, or only the lines you change, and pass it as params_file."
    yield "# 'make reference' writes it from the code. ROS cannot read an empty list, so those are commented out."
    for node_type in filter(_tunables, ports):
        yield f"\n/**/{node_type.NAME}:\n  ros__parameters:"
        for name, tunable in _tunables(node_type).items():
            yield f"    # {tunable.description}" + (
                f" ({limits(tunable)})" if limits(tunable) else ""
            )
            yield f"    {'# ' * (tunable.default == ())}{name}: {_yaml(tunable.default)}"


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def page(ports: Ports, interfaces: Path) -> Iterator[str]:
    yield INTRODUCTION
    yield " · ".join(f"[{one.NAME}](#{one.NAME})" for one in ports) + " · [interfaces](#interfaces)"
    for node_type, own in ports.items():
        yield f"\n## {node_type.NAME}\n\n{' '.join((node_type.__doc__ or '').split())}"
        if own:
            yield "\n| Role | Name | Type | Meaning |\n|---|---|---|---|"
        for port in sorted(own, key=lambda one: one.role, reverse=True):
            yield _row(port.role, f"`{port.name}`", f"`{port.type}`", port.description)
        yield "\n| Parameter | Default | Values | Meaning |\n|---|---|---|---|"
        for name, tunable in _tunables(node_type).items():
            fixed = " (*fixed*)" * (name in node_type.FIXED)
            yield _row(
                f"`{name}`{fixed}",
                f"`{_yaml(tunable.default)}`",
                limits(tunable),
                tunable.description,
            )
    yield "\n## Interfaces\n\nThe package `setdown_interfaces`."
    for kind in ("action", "srv", "msg"):
        for path in sorted(interfaces.glob(f"{kind}/*.{kind}")):
            yield f"\n### {kind}/{path.stem}\n\n```\n{path.read_text(encoding='utf-8').strip()}\n```"


def generated_files(root: Path, ports: Ports) -> dict[Path, str]:
    lines = {
        "docs/nodes.md": page(ports, root / "interfaces"),
        "config/setdown.yaml": parameter_file(ports),
    }
    return {root / name: "\n".join(content) + "\n" for name, content in lines.items()}


if __name__ == "__main__":
    for target, text in generated_files(Path(sys.argv[1]), find_ports()).items():
        with replacing(target) as stream:
            stream.write(text.encode())

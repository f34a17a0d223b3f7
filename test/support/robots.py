"""Robots other than the simulator's, for the tests of setting one up."""

from argparse import Namespace
from functools import cache

from setdown.simulation.robot.choice import chosen_robot


@cache
def chosen(hardware, urdf=None):
    return chosen_robot(Namespace(urdf=urdf, base=None, tip=None, params=None, hardware=hardware))


def _link(name, size, middle, mass):
    origin = f'<origin xyz="{middle}"/>'
    inertia = '<inertia ixx="0.002" iyy="0.002" izz="0.002" ixy="0" ixz="0" iyz="0"/>'
    return (
        f'<link name="{name}"><inertial>{origin}<mass value="{mass}"/>{inertia}</inertial>'
        f'<collision>{origin}<geometry><box size="{size}"/></geometry></collision></link>'
    )


def _joint(name, kind, parent, child, xyz, axis, low, high):
    return (
        f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{xyz}"/><axis xyz="{axis}"/>'
        f'<limit lower="{low}" upper="{high}" effort="1000" velocity="1.5"/></joint>'
    )


SLIDING = "".join(
    [
        '<robot name="slider">',
        _link("floor", "0.2 0.2 0.04", "0 0 0.02", 5),
        _link("body", "0.1 0.1 0.1", "0 0 -0.06", 2),
        _link("skull", "0.05 0.05 0.05", "0 0 0", 0.2),
        _link("mast", "0.04 0.04 0.6", "-0.05 0 0.3", 1),
        _link("carriage", "0.2 0.04 0.04", "0.08 0 0", 0.5),
        _link("boom", "0.2 0.03 0.03", "-0.12 0.04 0", 0.4),
        _link("palm", "0.03 0.1 0.03", "0.035 0 0", 0.3),
        _link("left", "0.07 0.008 0.02", "0.035 0.004 0", 0.03),
        _link("right", "0.07 0.008 0.02", "0.035 -0.004 0", 0.03),
        _joint("riser", "prismatic", "floor", "body", "0 0 0.5", "0 0 1", 0, 0.3),
        _joint("look", "revolute", "body", "skull", "-0.2 0 0", "0 0 1", -1, 1),
        _joint("swing", "revolute", "body", "mast", "0 0 0", "0 0 1", -3, 3),
        _joint("lift", "prismatic", "mast", "carriage", "0 0 0", "0 0 1", 0.05, 0.55),
        _joint("extend", "prismatic", "carriage", "boom", "0.2 0 0", "1 0 0", 0, 0.35),
        _joint("tilt", "revolute", "boom", "palm", "0 0 0", "0 1 0", -1, 1.7),
        _joint("a", "prismatic", "palm", "left", "0.05 0 0", "0 1 0", 0, 0.04),
        _joint("b", "prismatic", "palm", "right", "0.05 0 0", "0 -1 0", 0, 0.04),
        "</robot>",
    ]
)
"""A torso with a head, and on it an arm of four joints, two of which slide. Each finger has its own
joint, and no name or link gives the hand away."""

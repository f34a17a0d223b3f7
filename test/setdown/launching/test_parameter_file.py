from pathlib import Path

import pytest
from rclpy.node import Node

from clutter_perception.errors import InputError
from setdown.launching.parameter_file import check_sections
from setdown.launching.reference import node_types

SECTIONS = {
    "/**/placement_server": True,
    "/*/placement_server": True,
    "left/placement_server": True,
    "/left:\n  placement_server": True,
    "placement_server": False,
    "/right/placement_server": False,
    "/*/*/placement_server": False,
    "/**/placment_server": False,
}


def test_a_section_is_refused_just_when_ros_would_skip_it(ros, tmp_path):
    path = tmp_path / "params.yaml"
    for section, applies in SECTIONS.items():
        # As Notepad saves it.
        path.write_text(
            f"{section}:\n    ros__parameters:\n      force_limit: 9.0\n",
            "utf-8-sig",
            newline="\r\n",
        )
        options = {"namespace": "left", "cli_args": ["--ros-args", "--params-file", str(path)]}
        node = Node("placement_server", context=ros.context, **options)
        value = node.declare_parameter("force_limit", 1.0).value
        node.destroy_node()
        assert (value == 9) == applies, section
        if applies:
            check_sections(path, "left", "placement_server")
        else:
            with pytest.raises(InputError, match="does not apply to /left/placement_server"):
                check_sections(path, "left", "placement_server")


@pytest.mark.parametrize("namespace", ["", "/a/b"])
def test_no_node_takes_the_section_of_another_for_its_own(namespace):
    for node_type in node_types():
        check_sections(
            Path(__file__).parents[3] / "config" / "simulator.yaml", namespace, node_type.NAME
        )


@pytest.mark.parametrize(
    ("text", "cause"), [("", "is empty"), ("a:\n\tros__parameters:\n", "(?s)YAML.*line 2")]
)
def test_a_file_that_ros_cannot_read_is_refused(tmp_path, text, cause):
    (tmp_path / "params.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        check_sections(tmp_path / "params.yaml", "", "placement_server")

"""Taking the held object's size and grasp from what MoveIt attached to the hand."""

from setdown_interfaces.msg import PlacementRequest

from clutter_perception.geometry import inverse
from clutter_perception.nodes.common.base import SetdownNode
from clutter_perception.nodes.common.conversions import to_message
from placement_planner.moveit_messages import attached_fields
from placement_planner.robot.settings import ArmFrames


def fill_in_attached(node: SetdownNode, request: PlacementRequest) -> None:
    """Replaces a request's `attached` by the fields that it stands for."""
    if not request.attached:
        return
    (attached,) = request.attached
    frames = node.settings(ArmFrames)
    frame_id = attached.object.header.frame_id or attached.link_name
    to_tool = inverse(frames.transform_tool_to_link)
    up = (to_tool @ node.transforms.lookup(frames.tool_frame, frames.base_frame))[:3, 2]
    to_tool = to_tool @ node.transforms.lookup(frames.tool_frame, frame_id)
    fields = attached_fields(attached, to_tool, up, request.grasp_width)
    filled = to_message(PlacementRequest, fields)
    for name in fields:
        setattr(request, name, getattr(filled, name))
    request.mass = request.mass or attached.weight
    request.attached = []

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from support.arm import BASE, spot
from support.placement import Cell
from vision_msgs.msg import Detection3DArray

from clutter_perception.geometry import inverse
from clutter_perception.messages.basics import header_fields, pose_fields, vector_fields
from clutter_perception.nodes.common.conversions import to_message
from placement_planner.faults import Phase
from setdown.cli.main import main


def detection(name, pose, size):
    box = {"center": pose_fields(pose), "size": vector_fields(size)}
    return {"results": [{"hypothesis": {"class_id": name, "score": 0.9}}], "bbox": box}


def test_an_object_is_set_down_near_another_by_their_names(ros, capsys):
    cell = Cell(ros, planner=True, touch_window=0.012)
    seen = [
        detection("pills", spot(0.8, 0.3).pose, (0.045, 0.045, 0.1)),
        detection("mug", spot(0.4, 0.15).pose, (0.1,) * 3),
    ]
    publisher = ros.publisher(Detection3DArray, "objects")
    objects = to_message(
        Detection3DArray, {"header": header_fields(0, "base_link"), "detections": seen}
    )
    ros.node.create_timer(0.2, lambda: publisher.publish(objects))

    def place(*words):
        with ThreadPoolExecutor() as pool:
            status = pool.submit(main, ["place", *words, "--timeout", "60"])
            cell.lockstep.laggards[1:] = [lambda: cell.server.phase == Phase.IDLE]
            cell.lockstep.run_until(status.done, 30, "the command's end")
        return status.result(), *capsys.readouterr()

    status, _, error = place("--object", "pills", "--near", "cup")
    assert status == 2 and "recognized are: mug, pills" in error
    status, said, _ = place("--footprint", "0.045", "--prefer", "0", "0", "0", "--within", "0.05")
    assert status == 1 and "NO_SPOT" in said and "the gripper still has the object" in said
    status, said, _ = place("--object", "pills", "--near", "mug")
    assert status == 0, said
    assert all(phase in said for phase in ("plan", "approach", "touch", "release", "withdraw"))
    assert cell.world.is_upright and np.allclose(
        (inverse(BASE) @ cell.world.thing_pose)[:2, 3], (0.4, 0.15), atol=0.02
    )


def test_with_no_robot_it_says_so(ros, capsys):
    assert main(["place", "--footprint", "0.05", "--timeout", "0.2"]) == 2
    assert "is placement_planner running?" in capsys.readouterr().err

"""`setdown demo`: a simulated robot's whole run, from the sensor to the object standing on the
table."""

import argparse
from dataclasses import replace
from pathlib import Path

from clutter_perception.errors import InputError
from clutter_perception.files import read_frame
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from setdown.options import add_out
from setdown.simulation.robot.choice import add_robot_options, chosen_robot
from setdown.simulation.robot.tasks import TASKS, add_task_option
from setdown.simulation.robot.wrist_camera import WRIST, with_wrist_camera

SENSORS = {"lidar": "the tilting head", "rgbd": "a depth camera", WRIST: "a camera on its wrist"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--scan", type=Path, metavar="INPUT", help="build the world from this real scan"
    )
    source.add_argument(
        "--sensor",
        choices=SENSORS,
        help="for a generated scene (default: lidar for the task 'table', else rgbd)",
    )
    add_task_option(parser)
    parser.add_argument(
        "--seed",
        type=int,
        default=0,
        help="picks the table, its clutter and the noise (default: 0)",
    )
    add_robot_options(parser)
    add_out(parser, "demo")


def run(args: argparse.Namespace) -> None:
    if not 0 <= args.seed < 2**31:
        raise InputError(f"--seed is {args.seed}, but must be from 0 to {2**31 - 1}")
    if args.scan is not None and any((args.urdf, args.params, args.hardware)):
        raise InputError(
            "--scan runs the simulator's own robot, so it takes no --urdf or --hardware"
        )
    if args.scan is not None and args.task != "table":
        raise InputError(f"--task {args.task} generates its own scene, so it takes no --scan")
    robot = chosen_robot(args)
    if args.sensor == WRIST:
        robot = replace(robot, description=with_wrist_camera(robot.description))
    frame = None if args.scan is None else read_frame(args.scan)
    # These take seconds to import, so bad input is refused first.
    from setdown.demo.run import run_demo, summary
    from setdown.simulation.robot.rooms import generated_room, task_room
    from setdown.simulation.robot.scanned_room import scanned_room

    if frame is None:
        is_table = args.task == "table"
        room = (
            generated_room(args.seed, robot) if is_table else task_room(args.task, args.seed, robot)
        )
        sensor = args.sensor or ("lidar" if is_table else "rgbd")
        print(
            f"A simulated robot scans a generated scene with {SENSORS[sensor]}, "
            f"and sets its {room.stage.things[0].kind} down {TASKS[args.task]}."
        )
    else:
        print(f"A simulated robot sets a pill bottle down in the scene of {args.scan}.")
        room = scanned_room(frame, Segmenter(SegmenterSettings()).segment(frame))
        sensor = "scan"
    print(*summary(run_demo(room, sensor, args.seed, args.out)), sep="\n")
    print(f"Open {args.out / 'report.html'} to watch it.")

"""`setdown recognize`: names the objects in one scan."""

import argparse
from pathlib import Path

from clutter_perception.backbone.painted_photo import with_photo
from clutter_perception.files.images import read_grey
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from recognition.instance_labels import instance_labels
from setdown.cli.arguments import add_input, frame_from
from setdown.cli.recognition_options import add_recognition_options, recognizer_from
from setdown.options import add_out
from setdown.output.files import write_array, write_json, write_picture
from setdown.output.objects import describe_objects, draw_objects
from setdown.output.results import describe
from setdown.output.stopwatch import Stopwatch


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    add_out(parser, "recognize")
    add_recognition_options(parser, "--method", required=True)
    parser.add_argument(
        "--segments",
        type=Path,
        metavar="PNG",
        help="a grey image the size of the depth: 0, or a number for each object",
    )
    surface = SegmenterSettings.tunables()["surface"]
    weights = SegmenterSettings.tunables()["weights"]
    parser.add_argument(
        "--weights", metavar="DIR", default=weights.default, help=weights.description
    )
    parser.add_argument(
        "--surface", type=int, default=surface.default, metavar="N", help=surface.description
    )


def run(args: argparse.Namespace) -> None:
    frame = frame_from(args)
    labels = None if args.segments is None else read_grey(args.segments)
    recognizer = recognizer_from(args)
    segmenter = Segmenter(SegmenterSettings(surface=args.surface, weights=args.weights))
    assert recognizer is not None
    watch = Stopwatch()
    with watch.stage("segment"):
        segmentation = segmenter.segment(frame)
    with watch.stage("recognize"):
        detections = recognizer.recognize(frame, segmentation, labels)

    photo = with_photo(frame).photo
    assert photo is not None
    write_array(
        args.out / "instances.npy", instance_labels(detections, frame, segmentation, labels)
    )
    write_picture(args.out / "picture.png", draw_objects(photo.image, detections))
    result = describe(segmentation, None, watch.timings_ms)
    write_json(args.out / "result.json", {"objects": describe_objects(detections), **result})
    for detection in detections:
        if detection.name is not None:
            print(
                "{} ({:.2f}) at {:.3f} {:.3f} {:.3f}".format(
                    detection.name, detection.score, *detection.box.center
                )
            )
    if labels is None and not segmentation.surfaces:
        print("no surface was found for objects to stand on; --segments can mark them")
    print(
        f"{sum(detection.name is None for detection in detections)} unknown; written to {args.out}"
    )

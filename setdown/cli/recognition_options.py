"""The options that `recognize` and `replay` share."""

import argparse

from clutter_perception.nodes.common.throughput import stop_blas_spinning
from recognition.recognizer import Recognizer, RecognizerSettings
from setdown.options import finite


def add_recognition_options(
    parser: argparse.ArgumentParser, method_option: str = "--recognizer", required: bool = False
) -> None:
    """The parser needs a --weights too, which the segmenter shares."""
    objects, method, _, min_score = RecognizerSettings.tunables().values()
    group = parser.add_argument_group("naming objects")
    group.add_argument("--objects", metavar="LIBRARY", required=required, help=objects.description)
    choices = f": {', '.join(method.choices)}"
    group.add_argument(
        method_option,
        dest="recognizer",
        metavar="M",
        default=method.default,
        help=method.description + choices,
    )
    group.add_argument(
        "--min-score",
        type=finite,
        default=min_score.default,
        help=min_score.description + " (default: %(default)s)",
    )


def recognizer_from(args: argparse.Namespace) -> Recognizer | None:
    if args.objects is None:
        return None
    stop_blas_spinning()
    return Recognizer(
        RecognizerSettings(args.objects, args.recognizer, args.weights, args.min_score)
    )

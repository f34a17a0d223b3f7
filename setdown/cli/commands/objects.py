"""`setdown objects`: lists, shows and removes what a library holds."""

import argparse
from pathlib import Path

import cv2
import numpy as np

from clutter_perception.errors import InputError
from recognition.library import Library
from recognition.view import View
from setdown.options import add_out
from setdown.output.files import write_picture

TILE = 128
TILES_ACROSS = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        default="list",
        choices=("list", "show", "remove"),
        help="(default: list)",
    )
    parser.add_argument("name", nargs="?", metavar="NAME", help="the object to show or remove")
    parser.add_argument(
        "--objects", type=Path, required=True, metavar="LIBRARY", help="the object library's folder"
    )
    add_out(parser, "objects")


def run(args: argparse.Namespace) -> None:
    library = Library(args.objects)
    if args.action == "list":
        print(
            "\n".join(_summary(library, name) for name in library.names)
            or f"{args.objects} holds no objects"
        )
    elif args.name is None:
        raise InputError(f"name the object to {args.action}")
    elif args.action == "show":
        enrolments = library.named(args.name)
        write_picture(
            args.out / "views.png", _sheet([view for each in enrolments for view in each.views()])
        )
        print(
            _summary(library, args.name),
            *(f"kept in {each.folder}" for each in enrolments),
            sep="\n",
        )
        print(f"its views are drawn in {args.out / 'views.png'}")
    else:
        library.remove(args.name)
        print(f"removed {args.name}")


def _summary(library: Library, name: str) -> str:
    views = sum(len(enrolment.poses) for enrolment in library.named(name))
    return (
        f"{name}\t{views} views\t"
        + " x ".join(f"{side:.3f}" for side in library.size_of(name))
        + " m"
    )


def _sheet(views: list[View]) -> np.ndarray:
    """The views side by side, with their backgrounds dimmed."""
    sheet = np.zeros(
        (-(-len(views) // TILES_ACROSS) * TILE, min(len(views), TILES_ACROSS) * TILE, 3), np.uint8
    )
    for number, view in enumerate(views):
        height, width = (max(side * TILE // max(view.mask.shape), 1) for side in view.mask.shape)
        top, left = (TILE * place for place in divmod(number, TILES_ACROSS))
        image = np.where(view.mask[..., None], view.image, view.image // 4)
        sheet[top : top + height, left : left + width] = cv2.resize(
            image, (width, height), interpolation=cv2.INTER_AREA
        )
    return sheet

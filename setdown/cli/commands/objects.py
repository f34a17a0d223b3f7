"""`setdown objects`: lists, shows, categorizes and removes what a library holds."""

import argparse
from pathlib import Path

from clutter_perception.errors import InputError
from recognition.library import Library, clean_name
from setdown.options import add_out
from setdown.output.files import write_picture
from setdown.output.objects import describe_size, draw_views


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        default="list",
        choices=("list", "show", "categorize", "remove"),
        help="(default: list)",
    )
    parser.add_argument("name", nargs="?", metavar="NAME", help="the object to act on")
    parser.add_argument("--category", help="for categorize: its new one, or '' for none")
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
            args.out / "views.png",
            draw_views([view for each in enrolments for view in each.views()]),
        )
        print(
            _summary(library, args.name),
            *(f"kept in {each.folder}" for each in enrolments),
            sep="\n",
        )
        print(f"its views are drawn in {args.out / 'views.png'}")
    elif args.action == "categorize":
        if args.category is None:
            raise InputError("give the object's new category with --category")
        library.set_category(args.name, args.category)
        print(_summary(library, args.name))
    else:
        library.remove(args.name)
        print(f"removed {args.name}")


def _summary(library: Library, name: str) -> str:
    views = sum(len(enrolment.poses) for enrolment in library.named(name))
    size = describe_size(library.known_size(name))
    category = library.category_of(clean_name(name))
    return "\t".join(filter(None, [name, f"{views} views", size, category]))

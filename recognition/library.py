"""The object library: a plain folder of views.

Each enrolment is a folder that is written aside, renamed into place and never changed, so an
interrupted or concurrent enrolment cannot damage the others. One that has no size may gain a file
with that of a sighting, and any may gain one with its category. Names are kept inside the files and
never used as paths.
"""

import hashlib
import io
import json
import re
import shutil
import tempfile
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from tqdm import tqdm

from clutter_perception.camera import Camera
from clutter_perception.errors import InputError
from clutter_perception.files.atomic import replacing
from recognition.view import View

FORMAT = 1
LONGEST_NAME = 200
SIGHTED_SIZE = "sighted_size.json"
CATEGORY = "category.json"

Arrays = dict[str, np.ndarray]
Size = tuple[float, float, float]


@dataclass(frozen=True)
class Enrolment:
    """The views that were added under a name at one time."""

    folder: Path
    name: str
    size: Size | None
    """Length, width and height in metres, as it stood. Photographs have one only if it was given."""
    poses: list[dict[str, Any]]
    """Each view's camera and up direction."""
    rendered: bool
    """Whether all the views were drawn from a mesh."""
    has_depth: bool = True
    """False if the views are plain photographs."""

    def views(self) -> list[View]:
        return [self._view(number) for number in range(len(self.poses))]

    def _view(self, number: int) -> View:
        stem = self.folder / f"{number:03}"
        pose = self.poses[number]
        try:
            bgra = np.asarray(
                cv2.imdecode(np.fromfile(f"{stem}.png", np.uint8), cv2.IMREAD_UNCHANGED)
            )
            camera = Camera(**{**pose["camera"], "distortion": tuple(pose["camera"]["distortion"])})
            image = cv2.cvtColor(bgra, cv2.COLOR_BGRA2RGB)
            mask = bgra[..., 3] > 127
            return View(
                image, mask, np.load(f"{stem}.npy"), camera, np.array(pose["up"]), self.rendered
            )
        except (OSError, EOFError, ValueError, LookupError, TypeError, cv2.error) as error:
            raise InputError(
                f"the view {stem} of {self.name!r} is damaged: remove it and enrol it again"
            ) from error


class Library:
    def __init__(self, folder: Path | str, create: bool = False) -> None:
        """Opens a library.

        Args:
            folder: Where it is kept.
            create: Whether to start a new library there, if the folder is missing or empty.
        """
        self.folder = Path(folder).expanduser()
        marker = self.folder / "library.json"
        if create and not marker.exists():
            if any(entry.name[0] != "." for entry in self.folder.glob("*")) and not marker.exists():
                raise InputError(
                    f"{self.folder} holds other files and is no object library: name a new folder"
                )
            _write(marker, json.dumps({"format": FORMAT}).encode())
        if not marker.is_file():
            raise InputError(f"{self.folder} is no object library: make one with 'setdown enroll'")
        if (found := _read_json(marker).get("format")) != FORMAT:
            raise InputError(
                f"{self.folder} is a library of format {found}, but this version reads format {FORMAT}"
            )
        self.enrolments = self._read_enrolments()

    @property
    def names(self) -> list[str]:
        return sorted({enrolment.name for enrolment in self.enrolments})

    def has_changed(self) -> bool:
        """Whether something was enrolled or removed since it was read."""
        return [path.parent for path in self._listing()] != [
            enrolment.folder for enrolment in self.enrolments
        ]

    def named(self, name: str) -> list[Enrolment]:
        cleaned = clean_name(name)
        found = [enrolment for enrolment in self.enrolments if enrolment.name == cleaned]
        if not found:
            raise InputError(
                f"{self.folder} has no {name!r}; it has {', '.join(map(repr, self.names)) or 'nothing'}"
            )
        return found

    def size_of(self, name: str) -> Size:
        """As `known_size`, of an object that must have one."""
        if (size := self.known_size(name)) is None:
            raise InputError(
                f"{name!r} was enrolled from photographs and has no size yet: "
                "enrol it again with --size, or let it be recognized once in full view"
            )
        return size

    def known_size(self, name: str) -> Size | None:
        """Length, width and height in metres: the largest of each among its enrolments, or else as
        it was first sighted."""
        enrolments = self.named(name)
        if sizes := [enrolment.size for enrolment in enrolments if enrolment.size]:
            return _as_size(np.max(sizes, axis=0))
        for enrolment in enrolments:
            # A note that is damaged is as good as none: the next sighting writes it anew.
            with suppress(OSError, InputError, LookupError, TypeError, ValueError):
                return _as_size(_read_json(enrolment.folder / SIGHTED_SIZE)["size"])
        return None

    def note_sighted_size(self, name: str, sides: Iterable[float]) -> None:
        """Keeps the length, width and height in metres of an object that had no size."""
        folder = self.named(name)[0].folder
        with suppress(OSError):  # A read-only library works too.
            if folder.is_dir():
                _write(
                    folder / SIGHTED_SIZE, json.dumps({"size": _rounded(_as_size(sides))}).encode()
                )

    def category_of(self, name: str) -> str | None:
        """The kind of thing that an object is, such as "drinks"; None if it was given none."""
        for enrolment in self.enrolments:
            path = enrolment.folder / CATEGORY
            if enrolment.name == name and path.is_file():
                category = _read_json(path).get("category")
                if not isinstance(category, str):
                    raise InputError(f"{path} is damaged: it needs a category")
                return category or None
        return None

    def set_category(self, name: str, category: str) -> None:
        """Gives an object its category, or with an empty one takes it away."""
        content = json.dumps({"category": category and clean_name(category)}, ensure_ascii=False)
        for enrolment in self.named(name):
            _write(enrolment.folder / CATEGORY, content.encode())

    def add(
        self, name: str, views: Sequence[View], size: Size | None, replace: bool = False
    ) -> Enrolment:
        """Enrols an object. Adding the same views twice does nothing.

        Args:
            name: One line of any text.
            views: The object from several sides, cut out of scans or else of plain photographs.
            size: Its length, width and height in metres, as it stood; None if that is not known.
            replace: Whether these take the place of the name's earlier views, or join them.
        """
        name = clean_name(name)
        files = _files(name, views, size)
        digest = hashlib.sha256(b"".join(files.values())).hexdigest()[:16]
        hint = re.sub("[^a-z0-9]+", "-", unicodedata.normalize("NFKD", name).lower())[:40].strip(
            "-"
        )
        folder = self.folder / "objects" / f"{hint or 'object'}-{digest}"
        if not folder.exists():
            with tempfile.TemporaryDirectory(prefix=".draft-", dir=self.folder) as aside:
                for file, content in files.items():
                    _write(Path(aside, "views", file), content)
                folder.parent.mkdir(exist_ok=True)
                Path(aside, "views").rename(folder)
        if replace:
            self._discard(
                [old for old in self.enrolments if old.name == name and old.folder != folder]
            )
        self.enrolments = self._read_enrolments()
        return next(enrolment for enrolment in self.enrolments if enrolment.folder == folder)

    def remove(self, name: str) -> None:
        self._discard(self.named(name))
        self.enrolments = self._read_enrolments()

    def described(self, kind: str, describe: Callable[[list[View]], Arrays]) -> list[Arrays]:
        """`describe` of each enrolment's views, kept in the cache under `kind`, which must change
        when it does."""
        progress = tqdm(
            self.enrolments, f"describing views ({kind})", unit="object", delay=1, leave=False
        )
        return [self.cached(enrolment, kind, describe) for enrolment in progress]

    def cached(
        self, enrolment: Enrolment, kind: str, describe: Callable[[list[View]], Arrays]
    ) -> Arrays:
        path = self.cache_of(enrolment) / f"{kind}.npz"
        with suppress(OSError, EOFError, ValueError, zipfile.BadZipFile), path.open("rb") as stream:
            return dict(np.load(stream))
        arrays = describe(enrolment.views())
        with suppress(OSError), replacing(path) as stream:  # A read-only library works too.
            np.savez(stream, **arrays)  # type: ignore[arg-type]
        return arrays

    def cache_of(self, enrolment: Enrolment) -> Path:
        """The folder for what can be made again from its views."""
        return self.folder / "cache" / enrolment.folder.name

    def _discard(self, enrolments: list[Enrolment]) -> None:
        with tempfile.TemporaryDirectory(prefix=".removed-", dir=self.folder) as aside:
            for enrolment in enrolments:
                enrolment.folder.rename(Path(aside, enrolment.folder.name))
                shutil.rmtree(self.cache_of(enrolment), ignore_errors=True)

    def _listing(self) -> list[Path]:
        return sorted(self.folder.glob("objects/*/object.json"))

    def _read_enrolments(self) -> list[Enrolment]:
        enrolments = []
        for path in self._listing():
            entry = _read_json(path)
            try:
                has_depth = bool(entry.get("has_depth", True))
                size = _as_size(entry["size"]) if has_depth or entry["size"] else None
                name = clean_name(entry["name"])
                poses = list(entry["views"])
                rendered = bool(entry["rendered"])
            except (LookupError, TypeError, ValueError) as error:
                raise InputError(
                    f"{path} is damaged: it needs a name, a size, views and 'rendered'"
                ) from error
            enrolments.append(Enrolment(path.parent, name, size, poses, rendered, has_depth))
        return enrolments


def clean_name(name: str) -> str:
    """The name with its accents composed, so that it is the same however it was typed."""
    name = unicodedata.normalize("NFC", name).strip()
    if not 0 < len(name) <= LONGEST_NAME or any(
        unicodedata.category(letter) in ("Cc", "Cs") for letter in name
    ):
        raise InputError(
            f"a name must be one line of 1 to {LONGEST_NAME} characters, not {name[:40]!r}"
        )
    return name


def _as_size(sides: Iterable[float]) -> Size:
    length, width, height = map(float, sides)
    return length, width, height


def _rounded(size: Size) -> list[float]:
    return [round(float(side), 4) for side in size]


def _files(name: str, views: Sequence[View], size: Size | None) -> dict[str, bytes]:
    poses = [{"camera": asdict(view.camera), "up": view.up.tolist()} for view in views]
    entry: dict[str, Any] = {
        "name": name,
        "size": None if size is None else _rounded(size),
        "views": poses,
    }
    entry["rendered"] = all(view.rendered for view in views)
    with_depth = sum(view.has_depth for view in views)
    if with_depth and (with_depth < len(views) or size is None):
        raise InputError("views with depth need a size, and an enrolment apart from photographs")
    if not with_depth:
        entry["has_depth"] = False
    files = {"object.json": json.dumps(entry, ensure_ascii=False, indent=1).encode()}
    for number, view in enumerate(views):
        # The background is faint, not clear: image editors drop the colour of clear pixels.
        bgra = np.dstack([view.image[..., ::-1], np.where(view.mask, 255, 64).astype(np.uint8)])
        files[f"{number:03}.png"] = cv2.imencode(".png", bgra)[1].tobytes()
        np.save(points := io.BytesIO(), view.points.astype(np.float32))
        files[f"{number:03}.npy"] = points.getvalue()
    return files


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as stream:
        stream.write(content)


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error}") from error

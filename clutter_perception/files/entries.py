"""The named entries of a small file, whichever of the usual formats it is in."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from clutter_perception.errors import InputError
from clutter_perception.files.numpy_file import read_npy, read_npz
from clutter_perception.files.yaml_file import read_yaml

SUFFIXES = (".yaml", ".yml", ".json", ".xml", ".txt", ".csv", ".npy", ".npz", ".mat")
LARGEST_FILE = 20_000_000
"""Bytes."""
MATRIX = "matrix"
"""The name under which a file's numbers are given, if it holds nothing else."""


def read_entries(path: Path) -> Mapping[Any, Any]:
    """Nested mappings, lists, arrays and strings. A file of an unknown suffix is taken for YAML."""
    if (size := path.stat().st_size) > LARGEST_FILE:
        raise InputError(f"{path} has {size:,} bytes; the limit is {LARGEST_FILE:,}")
    readers = {
        ".json": _read_json,
        ".xml": _read_xml,
        ".txt": _read_text,
        ".csv": _read_text,
        ".npy": read_npy,
        ".npz": read_npz,
        ".mat": _read_matlab,
    }
    content = readers.get(path.suffix.lower(), read_yaml)(path)
    return content if isinstance(content, Mapping) else {MATRIX: content}


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from error


def _read_xml(path: Path) -> Any:
    """As OpenCV's FileStorage writes it."""

    def content(element: ElementTree.Element) -> Any:
        return {child.tag: content(child) for child in element} or (element.text or "").split()

    try:
        return content(ElementTree.fromstring(path.read_bytes()))
    except (ElementTree.ParseError, LookupError, RecursionError, ValueError) as error:
        raise InputError(f"{path} is not valid XML: {error}") from error


def _read_text(path: Path) -> Any:
    """Rows of numbers, as saved or as printed; or 'name: value' lines, as of an echoed message."""
    text = re.sub("#.*", "", path.read_text(encoding="utf-8-sig", errors="replace"))
    return read_yaml(path) if ":" in text else re.findall(r'[^\s,;"\[\]]+', text)


def _read_matlab(path: Path) -> Any:
    from scipy.io import loadmat  # slow to import

    with path.open("rb") as stream:
        try:
            return loadmat(stream)
        except Exception as error:
            # SciPy meets damage with errors of any type.
            raise InputError(f"{path} is not a readable MATLAB file: {error}") from error

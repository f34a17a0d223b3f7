"""YAML files as editors save them."""

from pathlib import Path
from typing import Any

import yaml

from clutter_perception.errors import InputError


class _Loader(yaml.SafeLoader):
    """Also takes OpenCV's tags, such as !!opencv-matrix, each of which marks a plain mapping."""


_Loader.add_multi_constructor(
    "tag:yaml.org,2002:opencv-", lambda loader, _, node: loader.construct_mapping(node)
)


def read_yaml(path: Path) -> dict[str, Any]:
    """The file's first mapping. A topic echoed to a file holds several, with `---` after each."""
    # OpenCV's first line, "%YAML:1.0", is not YAML.
    text = path.read_bytes().replace(b"%YAML:", b"#YAML:", 1)
    try:
        content = next((part for part in yaml.load_all(text, _Loader) if part is not None), None)
    except (yaml.YAMLError, ValueError, RecursionError) as error:  # ValueError: a false date
        raise InputError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} is empty, or holds no 'name: value' lines")
    return content

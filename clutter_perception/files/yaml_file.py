"""YAML files as editors save them."""

from pathlib import Path
from typing import Any

import yaml

from clutter_perception.errors import InputError


def read_yaml(path: Path) -> dict[str, Any]:
    """The file's first mapping. A topic echoed to a file holds several, with `---` after each."""
    try:
        content = next(
            (part for part in yaml.safe_load_all(path.read_bytes()) if part is not None), None
        )
    except (yaml.YAMLError, ValueError) as error:  # the latter for a name that looks like a date
        raise InputError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} is empty, or holds no 'name: value' lines")
    return content

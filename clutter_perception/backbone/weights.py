"""Where the DINOv2 weights come from."""

import hashlib
from contextlib import suppress
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import safe_open

from clutter_perception.errors import InputError, SetdownError

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
FILE = "model.safetensors"
SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
WEIGHTS_HELP = "a folder with DINOv2-small's model.safetensors, in place of the hub's copy"


class MissingWeights(SetdownError):
    """They are not on this machine and cannot be fetched."""


class Weights:
    """Tensors by name. Each is read when it is asked for, since all of them at once would stay in a
    node's memory."""

    def __init__(self, path: Path) -> None:
        self._file = safe_open(path, "numpy")

    def __getitem__(self, name: str) -> np.ndarray:
        return self._file.get_tensor(name)


def load_weights(folder: str = "") -> Weights:
    """From the folder if one is named, else from the hub's cache, into which they are fetched on
    first use."""
    path = Path(folder).expanduser() / FILE if folder else _from_hub()
    if not path.is_file():
        raise InputError(
            f"the weights folder {folder} has no {FILE}: copy it there from {REPOSITORY}"
        )
    with path.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    # The segmenter and the recognizer are trained for these weights and no others.
    if digest != SHA256:
        raise InputError(
            f"{path} is damaged, or is not the {FILE} of {REPOSITORY} at revision {REVISION[:7]}"
        )
    return Weights(path)


def _from_hub() -> Path:
    with suppress(FileNotFoundError):
        return Path(hf_hub_download(REPOSITORY, FILE, revision=REVISION, local_files_only=True))
    try:
        return Path(hf_hub_download(REPOSITORY, FILE, revision=REVISION))
    except Exception as error:  # Which errors the hub's client raises depends on its version.
        raise MissingWeights(
            f"Setdown needs {FILE} of {REPOSITORY} (88 MB), and fetching it from the Hugging Face "
            f"hub failed ({type(error).__name__}). Go online once, or copy the folder "
            "~/.cache/huggingface/hub/models--facebook--dinov2-small from a machine that has, "
            "or name a folder that holds the file with --weights"
        ) from error

"""Where a published model's weights come from."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import huggingface_hub
import numpy as np
from huggingface_hub.constants import HF_HUB_CACHE
from safetensors import safe_open

from clutter_perception.errors import InputError, SetdownError

FILE = "model.safetensors"
WEIGHTS_HELP = "a folder with DINOv2-small's model.safetensors, in place of the hub's copy"


class Published(NamedTuple):
    """A model on the Hugging Face hub, and the option that names a folder with a copy of it."""

    repository: str
    revision: str
    sha256: str
    megabytes: int
    option: str


DINOV2 = Published(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    88,
    "--weights",
)


class MissingWeights(SetdownError):
    """They are not on this machine and cannot be fetched."""


class Weights:
    """Tensors by name. Each is read when it is asked for, since all of them at once would stay in a
    node's memory."""

    def __init__(self, path: Path) -> None:
        self._file = safe_open(path, "numpy")

    def __getitem__(self, name: str) -> np.ndarray:
        return self._file.get_tensor(name)


def load_weights(folder: str = "", model: Published = DINOV2) -> Weights:
    """From the folder if one is named, else from the hub's cache, into which they are fetched on
    first use."""
    path = Path(folder).expanduser() / FILE if folder else _from_hub(model)
    if not path.is_file():
        raise InputError(
            f"the weights folder {folder} has no {FILE}: copy it there from {model.repository}"
        )
    with path.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    # The segmenter and the recognizer are trained for these weights and no others.
    if digest != model.sha256:
        raise InputError(
            f"{path} is damaged, or is not the {FILE} of {model.repository} "
            f"at revision {model.revision[:7]}"
        )
    return Weights(path)


def _from_hub(model: Published) -> Path:
    repository, revision = model.repository, model.revision
    folder = f"models--{repository.replace('/', '--')}"
    # Looked up by hand, since loading the hub's client takes a third of a second.
    if (cached := Path(HF_HUB_CACHE, folder, "snapshots", revision, FILE)).is_file():
        return cached
    try:
        return Path(huggingface_hub.hf_hub_download(repository, FILE, revision=revision))
    except Exception as error:  # Which errors the hub's client raises depends on its version.
        raise MissingWeights(
            f"Setdown needs {FILE} of {repository} ({model.megabytes} MB), and fetching it from the "
            f"Hugging Face hub failed ({type(error).__name__}). Go online once, or copy the folder "
            f"~/.cache/huggingface/hub/{folder} from a machine "
            f"that has, or name a folder that holds the file with {model.option}"
        ) from error

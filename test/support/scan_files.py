"""The small view of `support.bags`, saved as other tools save scans."""

import json

import cv2
import numpy as np
import yaml
from PIL import Image

from support.bags import CAMERA, view

MATRIX = CAMERA.matrix
SIZE = {"width": CAMERA.width, "height": CAMERA.height}


def save(folder, files):
    """Each content in the format that its name ends in. Text and bytes are written as they are."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        suffix = path.suffix.lower()
        if isinstance(content, str | bytes):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        elif suffix in (".json", ".yaml"):
            path.write_text((json.dumps if suffix == ".json" else yaml.safe_dump)(content))
        elif suffix == ".npy":
            with path.open("wb") as stream:
                np.save(stream, content)
        elif content.dtype == np.uint8:
            Image.fromarray(content).save(path)
        else:
            path.write_bytes(cv2.imencode(suffix, content)[1].tobytes())
    return folder


def ros_camera(matrix=MATRIX, **more):
    return {
        "image_width": 240,
        "image_height": 180,
        "camera_matrix": {"data": matrix.ravel().tolist()},
        **more,
    }


def rgbd_folder(folder, depth=None, matrix=MATRIX, **more):
    """As Setdown's own manual has it."""
    depth = view()[0] if depth is None else depth
    return save(
        folder,
        {"rgb.png": view()[1], "depth.png": depth, "camera.yaml": ros_camera(matrix, **more)},
    )


def opencv_text(suffix):
    storage = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    storage.write("camera_matrix", MATRIX)
    storage.write("distortion_coefficients", np.zeros((5, 1)))
    return storage.releaseAndGetString()


def pcd_bytes(points, viewpoint=(0, 0, 0)):
    rows, columns = (1, *points.shape[:-1])[-2:]
    header = f"FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH {columns}\nHEIGHT {rows}\n"
    header += f"VIEWPOINT {' '.join(map(str, viewpoint))} 1 0 0 0\nDATA binary\n"
    return header.encode() + points.astype("<f4").tobytes()


def ply_bytes(columns, form="binary_little_endian", comment=b"", more_header="", more=b""):
    """`columns` are named arrays of float32 or uint8."""
    records = np.rec.fromarrays(list(columns.values()), names=list(columns))
    header = f"element vertex {len(records)}\n"
    for name, column in columns.items():
        header += f"property {'uchar' if column.dtype == np.uint8 else 'float'} {name}\n"
    if form == "ascii":
        body = "".join(" ".join(map(str, row)) + "\n" for row in records.tolist()).encode()
    else:
        body = records.tobytes()
    start = f"ply\nformat {form} 1.0\n".encode() + comment
    return start + f"{header}{more_header}end_header\n".encode() + body + more

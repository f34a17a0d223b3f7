"""Meshes as other programs save them."""

import re

import numpy as np
import pytest
import trimesh
from PIL import Image
from support.scan_files import save
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial

from clutter_perception.errors import InputError
from setdown.cli.mesh_input import find_mesh
from setdown.simulation.mesh_files import GREY, read_model

SIZE = 0.09, 0.06, 0.2
ORANGE, BLUE = (1.0, 0.4, 0.0), (0.0, 0.2, 1.0)
PRINT = np.full((8, 8, 3), (255, 102, 0), np.uint8)
TRIANGLE = "v 0 0 0\nv 0.1 0 0\nv 0 0 0.1\nvt 0.5 0.5\nf 1/1 2/1 3/1\n"


def colors_of(path):
    """At each vertex."""
    mesh, material = read_model(path)
    colors = mesh.attributes[:, 5:] * material.color
    if material.texture is None:
        return colors
    columns, rows = (np.clip(mesh.uv, 0, 0.999) * material.texture.shape[1::-1]).astype(int).T
    return colors * material.texture[-1 - rows, columns] / 255


def box(**material):
    mesh = trimesh.creation.box(SIZE)
    mesh.visual = TextureVisuals(np.full((8, 2), 0.5), PBRMaterial(**material))
    return mesh


def test_gltf_has_y_up_unless_the_user_says_otherwise(tmp_path):
    scene = trimesh.Scene()
    scene.add_geometry(
        box(), transform=trimesh.transformations.rotation_matrix(-np.pi / 2, (1, 0, 0))
    )
    scene.export(tmp_path / "a.glb")
    assert np.ptp(read_model(tmp_path / "a.glb")[0].vertices, axis=0) == pytest.approx(SIZE)
    lying = read_model(tmp_path / "a.glb", up="z", scale=10)[0]
    assert np.ptp(lying.vertices, axis=0) == pytest.approx((0.9, 2, 0.6))


def test_each_part_of_a_gltf_keeps_its_colour(tmp_path):
    painted = box()
    painted.visual.vertex_attributes["color"] = np.tile(np.uint8([0, 7, 255, 255]), (8, 1))
    parts = [
        box(baseColorTexture=Image.fromarray(PRINT)),
        box(baseColorFactor=[0, 0.2**2.2, 1.0, 1.0]),
        painted,
    ]
    trimesh.Scene([part.apply_translation((n, 0, 0)) for n, part in enumerate(parts)]).export(
        tmp_path / "a.glb"
    )
    places = read_model(tmp_path / "a.glb")[0].vertices[:, 0].round().astype(int)
    np.testing.assert_allclose(
        colors_of(tmp_path / "a.glb"), np.array([ORANGE, BLUE, BLUE])[places], atol=0.02
    )


@pytest.mark.parametrize(
    ("use", "material"),
    [
        ("usemtl m\n", "Kd 1 0.4 0"),
        ("usemtl m\n", "Kd 0 0 0\nmap_Kd print.png"),
        ("usemtl m\n", "map_Kd -s 1 1 1 print.png"),
        ("usemtl m\n", "map_Kd C:\\Users\\me\\PRINT.PNG"),
        ("usemtl m\n", "map_Kd ../maps/far.png"),
        ("", "map_Kd print.png"),
    ],
)
def test_an_objs_colour_is_in_its_material(tmp_path, use, material):
    files = {"a.OBJ": f"mtllib a.mtl\n{use}{TRIANGLE}", "a.mtl": f"newmtl m\n{material}\n"}
    save(tmp_path / "mesh", files | {"print.png": PRINT, "../maps/far.png": PRINT})
    np.testing.assert_allclose(colors_of(tmp_path / "mesh/a.OBJ"), [ORANGE] * 3, atol=0.01)


@pytest.mark.parametrize("orange", ["1 0.4 0", "255 102 0"])
def test_an_objs_vertex_colours_go_before_its_plain_material(tmp_path, orange):
    painted = re.sub(r"(?m)^v .*", rf"\g<0> {orange}", TRIANGLE)
    save(
        tmp_path,
        {"a.obj": f"mtllib a.mtl\nusemtl m\n{painted}", "a.mtl": "newmtl m\nKd 0.7 0.7 0.7"},
    )
    np.testing.assert_allclose(colors_of(tmp_path / "a.obj"), [ORANGE] * 3, atol=0.01)


def test_a_plys_colour_may_be_in_a_texture(tmp_path):
    header = (
        "ply\nformat ascii 1.0\ncomment créé\ncomment TextureFile print.png\nelement vertex 3\n"
    )
    header += "".join(
        f"property float {name}\n" for name in ("x", "y", "z", "texture_u", "texture_v")
    )
    header += "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
    body = "0 0 0 0 0\n1 0 0 1 0\n0 0 1 0 1\n3 0 1 2\n"
    with pytest.raises(InputError, match=r"print\.png"):
        read_model(save(tmp_path, {"a.ply": (header + body).encode("latin-1")}) / "a.ply")
    save(tmp_path, {"print.png": PRINT})
    np.testing.assert_allclose(colors_of(tmp_path / "a.ply"), [ORANGE] * 3, atol=0.01)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, r"'a\.mtl', which is missing"),
        ({"a.mtl": "newmtl m\nmap_Kd print.png"}, r"'print\.png', which is missing"),
        (
            {"a.mtl": "newmtl m\nmap_Kd print.png", "print.png": "x"},
            r"print\.png is not a readable",
        ),
    ],
)
def test_a_lost_file_is_named(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        read_model(
            save(tmp_path, files | {"a.obj": f"mtllib a.mtl\nusemtl m\n{TRIANGLE}"}) / "a.obj"
        )


def test_a_mesh_with_no_colour_is_known_to_have_none(tmp_path):
    assert read_model(save(tmp_path, {"a.obj": TRIANGLE}) / "a.obj")[1] is GREY


def test_a_folder_means_its_coloured_mesh(tmp_path):
    scan = save(tmp_path / "google_16k", {"textured.obj": TRIANGLE})
    for name in ("nontextured.ply", "nontextured.stl", "textured.stl"):
        trimesh.creation.box(SIZE).export(scan / name)
    assert find_mesh(scan) == find_mesh(tmp_path) == scan / "textured.obj"
    with pytest.raises(InputError, match="several meshes"):
        find_mesh(save(scan, {"another.obj": TRIANGLE}))

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from clutter_perception.errors import InputError
from setdown.simulation.assets import Assets
from setdown.simulation.caster import make_rays
from setdown.simulation.depth_camera import DepthSensor, sense_rgbd
from setdown.simulation.generator import Recipe, random_scene
from setdown.simulation.mesh_files import read_model
from setdown.simulation.meshes import box
from setdown.simulation.scene import Body, Kind
from setdown.simulation.table import SHAPES
from setdown.simulation.views import paper_view, random_camera, random_view


def seen_from_above(scene):
    """The places of a grid of vertical rays, and what each meets first."""
    low, high = scene.table.outline.min(axis=0) - 0.1, scene.table.outline.max(axis=0) + 0.1
    xy = np.stack(np.meshgrid(*np.linspace(low, high, 60).T), axis=-1).reshape(-1, 2)
    origins = np.column_stack([xy, np.full(len(xy), 2.5)])
    found = scene.caster.cast(make_rays(origins, np.broadcast_to((0.0, 0.0, -1.0), origins.shape)))
    return xy, scene.kinds[found.instances]


def observe(seed):
    scene, rng = random_scene(seed), np.random.default_rng(seed)
    return sense_rgbd(
        scene, random_camera(rng, 96), random_view(scene, rng), rng, DepthSensor.random(rng)
    )


def test_a_seed_fixes_the_frame():
    first, other, again = observe(1), observe(2), observe(1)
    np.testing.assert_array_equal(first.frame.points, again.frame.points)
    np.testing.assert_array_equal(first.frame.colors, again.frame.colors)
    assert not np.array_equal(first.truth, other.truth)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_top_is_where_the_table_says(shape):
    scene = random_scene(
        3, Recipe(clutter=0, height=0.5, shape=shape, edge_distance=0.27, free_standing=True)
    )
    xy, kinds = seen_from_above(scene)
    assert not scene.clutter
    assert ((kinds == Kind.SURFACE) == scene.table.contains(xy)).all()
    corners = np.vstack(scene.table.pieces())
    assert (corners[:, 0].min(), corners[:, 2].max()) == pytest.approx((0.27, 0.5))


@pytest.mark.parametrize("share", [0.2, 0.5, 0.8])
def test_clutter_covers_about_the_share_asked_for(share):
    covered = []
    for seed in range(3):
        scene = random_scene(
            seed, Recipe(clutter=share, shape="rectangle", size=(0.7, 1.0), free_standing=True)
        )
        xy, kinds = seen_from_above(scene)
        covered.append((kinds[scene.table.contains(xy)] != Kind.SURFACE).mean())
    assert np.mean(covered) == pytest.approx(share, abs=0.13)


@settings(max_examples=8)
@given(st.integers(0, 2**32))
def test_clutter_rests_over_the_table_within_the_recipes_limits(seed):
    scene = random_scene(seed, Recipe(clutter=0.3, flat=False, clear=False, tallest=0.2))
    assert scene.clutter
    for body in scene.clutter:
        heights = body.vertices[:, 2] - scene.table.height
        assert body.kind == Kind.STANDING
        assert 0 < heights.min() < heights.max() <= 0.2001
        assert scene.table.contains(body.hull()[:, :2].mean(axis=0))


def test_the_papers_view_is_half_a_metre_before_and_above_the_table():
    scene = random_scene(
        0, Recipe(clutter=0, height=0.7, shape="rectangle", size=(0.6, 1.0), edge_distance=0.4)
    )
    assert paper_view(scene)[:3, 3] == pytest.approx((-0.1, 0, 1.2))
    assert paper_view(scene, np.pi / 2)[:3, 3] == pytest.approx((0.7, -1.0, 1.2))


def test_a_bodys_hull_and_mass():
    block = Body(box(0.1, 0.2, 0.05))
    assert np.ptp(block.hull(), axis=0) == pytest.approx((0.1, 0.2, 0.05))
    assert block.mass == pytest.approx(0.4, rel=1e-3)


def test_held_out_assets_never_appear_in_training_scenes(data):
    train, held_out = Assets(data, "train"), Assets(data, "held_out")
    assert (len(train.mesh_names), len(held_out.mesh_names)) == (40, 20)
    assert not {*train.mesh_names, *train.texture_names} & {
        *held_out.mesh_names,
        *held_out.texture_names,
    }
    names = {body.name for body in random_scene(4, Recipe(clutter=0.2, flat=False), train).clutter}
    assert names & set(train.mesh_names)
    assert not names & set(held_out.mesh_names) - {"bowl", "plate"}


def test_a_folder_without_assets_is_refused(tmp_path):
    with pytest.raises(InputError, match="neither meshes"):
        Assets(tmp_path)


@pytest.mark.parametrize("name", ["painted.ply", "painted.glb", "textured.obj", "textured.glb"])
def test_a_mesh_file_keeps_its_colours(tmp_path, name):
    model, orange = trimesh.creation.box((0.1, 0.1, 0.1)), (255, 102, 0)
    if name.startswith("painted"):
        model.visual.vertex_colors = orange
    else:
        model.visual = trimesh.visual.TextureVisuals(
            model.vertices[:, :2] + 0.5, image=Image.new("RGB", (8, 8), orange)
        )
    model.export(tmp_path / name)
    mesh, material = read_model(tmp_path / name)
    colors = mesh.colors if material.texture is None else material.texture.reshape(-1, 3) / 255
    assert colors.mean(axis=0) == pytest.approx((1, 0.4, 0), abs=0.01)

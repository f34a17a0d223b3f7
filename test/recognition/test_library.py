import json
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clutter_perception.camera import Camera
from clutter_perception.errors import InputError
from recognition.library import Library, clean_name
from recognition.view import View

SIZE = (0.1, 0.05, 0.2)


def view(seed=0):
    rng = np.random.default_rng(seed)
    image, points = rng.integers(0, 256, (6, 8, 3), np.uint8), rng.random((5, 3), np.float32)
    return View(
        image,
        rng.random((6, 8)) < 0.5,
        points,
        Camera(8, 6, 9.0, 9.5, -3.0, 2.0),
        np.array([0, -1.0, 0]),
    )


def count_views(views):
    return {"count": np.array(len(views))}


def test_views_come_back_as_they_went_in(tmp_path):
    Library(tmp_path, create=True).add("mug", [view()], SIZE)
    (back,) = Library(tmp_path).named("mug")[0].views()
    for field, value in vars(view()).items():
        np.testing.assert_array_equal(getattr(back, field), value)
    assert Library(tmp_path).size_of("mug") == SIZE


@given(
    st.sampled_from(["../../up", "a/b", "crème brûlée", "茶", ".", "CON", "x" * 200])
    | st.text("a /.\\é-", min_size=1).filter(str.strip)
)
def test_any_name_stays_a_name_inside_the_library(tmp_path_factory, name):
    root = tmp_path_factory.mktemp("root")
    Library(root / "library", create=True).add(name, [view()], SIZE)
    assert Library(root / "library").names == [name.strip()]
    assert [path.name for path in root.iterdir()] == ["library"]


def test_an_accent_is_the_same_however_it_is_typed_and_case_matters(tmp_path):
    library = Library(tmp_path, create=True)
    for seed, name in enumerate(["thé", unicodedata.normalize("NFD", "thé"), "Thé"]):
        library.add(name, [view(seed)], SIZE)
    assert library.names == ["Thé", "thé"]
    assert len(library.named("thé")) == 2


@pytest.mark.parametrize("name", ["", "  ", "two\nlines", "x" * 201])
def test_a_bad_name_is_refused(name):
    with pytest.raises(InputError, match="one line"):
        clean_name(name)


def test_views_are_added_once_and_replaced_only_on_request(tmp_path):
    library, watcher = Library(tmp_path, create=True), Library(tmp_path)
    for seed in (0, 0, 1):
        library.add("mug", [view(seed)], SIZE)
    assert len(library.named("mug")) == 2
    assert watcher.has_changed() and not library.has_changed()
    library.add("mug", [view(1)], SIZE, replace=True)
    assert len(library.named("mug")) == 1
    library.remove("mug")
    with pytest.raises(InputError, match="has no 'mug'"):
        Library(tmp_path).named("mug")


@pytest.mark.parametrize("step", ["replace", "rename"])
def test_an_interrupted_enrolment_leaves_the_library_whole(tmp_path, monkeypatch, step):
    library = Library(tmp_path, create=True)
    library.add("mug", [view()], SIZE)
    before = sorted(tmp_path.rglob("*"))

    def interrupt(*_):
        assert [len(each.views()) for each in Library(tmp_path).enrolments] == [1]
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, step, interrupt)
    with pytest.raises(KeyboardInterrupt):
        library.add("mug", [view(1), view(2)], SIZE, replace=True)
    assert sorted(tmp_path.rglob("*")) == before


def test_only_a_new_object_or_a_damaged_cache_is_described_again(tmp_path):
    library, described = Library(tmp_path, create=True), []

    def describe(views):
        described.append(len(views))
        return count_views(views)

    library.add("a", [view()], SIZE)
    library.described("count", describe)
    library.add("b", [view(), view(1)], SIZE)
    library.described("count", describe)
    next(tmp_path.glob("cache/a-*/count.npz")).write_bytes(b"PK\x03\x04 cut short")
    assert [int(each["count"]) for each in library.described("count", describe)] == [1, 2]
    assert described == [1, 2, 1]


def test_a_damaged_view_is_named(tmp_path):
    enrolment = Library(tmp_path, create=True).add("mug", [view()], SIZE)
    (enrolment.folder / "000.png").write_bytes(b"")
    with pytest.raises(InputError, match="of 'mug' is damaged"):
        enrolment.views()


def test_other_folders_and_formats_are_refused(tmp_path):
    (tmp_path / "thesis.tex").touch()
    with pytest.raises(InputError, match="holds other files"):
        Library(tmp_path, create=True)
    (tmp_path / "library.json").write_text(json.dumps({"format": 2}), encoding="utf-8-sig")
    with pytest.raises(InputError, match="format 2"):
        Library(tmp_path)

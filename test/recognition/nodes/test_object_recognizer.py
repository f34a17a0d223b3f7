from dataclasses import replace

import pytest
from sensor_msgs.msg import PointCloud2
from support.recognition import make_library, see, views_of
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray

from clutter_perception.messages.clouds import cloud_fields
from clutter_perception.nodes.clutter_segmenter import ClutterSegmenter
from recognition.nodes.object_recognizer import ObjectRecognizer


def test_cans_keep_their_ids_and_a_new_object_is_learnt_while_running(ros, tmp_path):
    library = make_library(tmp_path / "library")
    ros.start(ClutterSegmenter)
    ros.start(ObjectRecognizer, objects=str(library.folder), method="sift-vfh")
    objects, labels = (
        ros.collect(Detection3DArray, "objects"),
        ros.collect(MarkerArray, "object_labels"),
    )
    camera = ros.publisher(PointCloud2, "cloud")
    seen, _ = see(*(("tea 1/2", -0.05, y, 10) for y in (-0.13, 0, 0.13)), ("stranger", 0.17, 0, 80))

    def answer(seconds):
        cloud = cloud_fields(replace(seen.frame, stamp_ns=seconds * 10**9, frame_id="camera"))
        found = ros.wait(
            lambda: [m for m in objects if m.header.stamp.sec == seconds],
            each=lambda: ros.publish(camera, cloud),
        )
        assert found[0].header.frame_id == "camera"
        return sorted(found[0].detections, key=lambda each: each.id)

    def names(detections):
        return sorted(result.hypothesis.class_id for each in detections for result in each.results)

    first, second = answer(1), answer(2)
    assert (len(first), names(first)) == (4, ["tea 1/2"] * 3)
    assert len({each.id for each in first}) == 4
    for before, after in zip(first, second, strict=True):
        assert (after.id, after.bbox.center.position.x) == (
            before.id,
            pytest.approx(before.bbox.center.position.x, abs=0.01),
        )
    assert [marker.text for marker in ros.wait(lambda: labels)[0].markers if marker.text] == [
        "tea 1/2"
    ] * 3

    library.remove("tea 1/2")
    library.add("coffee", *views_of("tea 1/2"))
    assert names(answer(3)) == ["coffee"] * 3

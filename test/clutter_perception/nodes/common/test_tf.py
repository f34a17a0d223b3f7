import numpy as np
from tf2_msgs.msg import TFMessage

from clutter_perception.geometry import rigid
from clutter_perception.messages.basics import SECOND, tf_fields
from clutter_perception.messages.transforms import MissingTransform


def test_two_streams_at_500_hz_are_thinned_and_still_known_at_every_stamp(ros):
    transforms = ros.node.transforms
    publisher = ros.publisher(TFMessage, "/tf")
    stamps = SECOND + 2_000_000 * np.arange(45)
    for stamp in stamps.tolist():
        for child, speed in (("left", 0.5), ("rite", -0.3)):
            link = rigid(translation=(speed * stamp / SECOND, 0.0, 0.0))
            ros.publish(publisher, tf_fields(stamp, {("base", child): link}))

    def apart(stamp):
        try:
            return transforms.lookup("rite", "left", stamp)[0, 3]
        except MissingTransform:
            return None

    ros.wait(lambda: apart(int(stamps[-1])))
    assert np.allclose([apart(stamp) for stamp in stamps.tolist()], 0.8 * stamps / SECOND)

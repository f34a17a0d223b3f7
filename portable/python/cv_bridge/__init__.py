"""The part of ROS 2 Jazzy's cv_bridge that Setdown uses, for machines with no ROS install."""

import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import Header

LAYOUTS = {
    "rgb8": ("u1", 3),
    "bgr8": ("u1", 3),
    "mono8": ("u1", 1),
    "16UC1": ("u2", 1),
    "32FC1": ("f4", 1),
}


class CvBridgeError(TypeError):
    """The pixels do not fit the encoding."""


class CvBridge:
    def cv2_to_imgmsg(self, cvim: np.ndarray, encoding: str, header: Header | None = None) -> Image:
        if LAYOUTS.get(encoding) != (cvim.dtype.str[1:], np.atleast_3d(cvim).shape[2]):
            raise CvBridgeError(f"{cvim.dtype} pixels of shape {cvim.shape} are not {encoding}")
        rows, columns = cvim.shape[:2]
        image = Image(
            header=header or Header(),
            height=rows,
            width=columns,
            encoding=encoding,
            step=cvim[0].nbytes,
        )
        image.data.frombytes(cvim.tobytes())
        return image

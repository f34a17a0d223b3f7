"""Whether a scan can be what it claims: one sensor's view of furniture, in metres.

A wrong unit or viewpoint makes no file unreadable, and gives confident spots in the wrong place.
Files, bags, topics and arrays are all judged here, by their points alone.
"""

from clutter_perception.plausibility.judge import StreamJudge, check_scan
from clutter_perception.plausibility.settings import ScanSettings

__all__ = ["ScanSettings", "StreamJudge", "check_scan"]

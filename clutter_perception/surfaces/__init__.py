"""Finding the level surfaces of a scan, and which of them is the work surface."""

from clutter_perception.surfaces.detection import PlaneDetection, detect_planes, find_surfaces

__all__ = ["PlaneDetection", "detect_planes", "find_surfaces"]

"""Finding the level surfaces of a scan, and which of them is the work surface."""

from clutter_perception.surfaces.detection import Survey, find_surfaces, survey_scene

__all__ = ["Survey", "find_surfaces", "survey_scene"]

"""Readers for the files that users bring."""

from clutter_perception.files.scan import read_frame

__all__ = ["read_frame"]

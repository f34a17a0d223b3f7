"""DINOv2-small, which the segmenter and the recognizer both build on, and the pictures it is given."""

"""From clutter and an image to named objects."""

"""From a frame's clutter to candidate objects."""

"""From scans to a coloured cloud, and from that to surface and clutter."""

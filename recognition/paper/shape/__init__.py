"""Recognition by the shape of a segment: VFH and OUR-CVFH."""

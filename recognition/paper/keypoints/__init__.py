"""Recognition by local features: SIFT or SURF, matching, Hough voting and the L&R checks."""

"""Training the segmenter and the recognizer, and the labelled scans to do it with."""

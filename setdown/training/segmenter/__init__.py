"""Training the default segmenter on simulated scans, and adapting it to a user's own."""

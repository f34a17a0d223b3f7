"""Labelled scans: making, reading, scoring and describing them."""

"""Segmented views, fused into one map of free space and of each work surface's cells."""

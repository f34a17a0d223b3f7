"""Cutting an object out of a plain photograph, which has no depth and no mask."""

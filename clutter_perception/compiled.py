"""How loops over points and cells are compiled."""

from numba import njit

kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "arcp", "reassoc", "afn", "nsz"})
"""Cached on disk, and quick with arithmetic while NaN and infinity keep their meaning."""

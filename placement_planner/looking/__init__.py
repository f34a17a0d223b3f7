"""Choosing the next view: what is worth seeing, and from where it would be seen."""

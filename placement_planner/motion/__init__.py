"""Solving and checking the arm's whole motion before it moves."""

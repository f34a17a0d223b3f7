"""Solving and checking the arm's whole way before it moves."""

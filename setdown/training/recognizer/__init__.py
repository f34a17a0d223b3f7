"""Fits the default recognizer's fusion network on simulated scenes: `python -m
setdown.training.recognizer ASSETS`."""

"""Fitting the default recognizer on simulated scenes: `setdown train --part recognizer`."""

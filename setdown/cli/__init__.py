"""The `setdown` command: its arguments, and one module for each of its commands."""

"""The command line, in the test's own process."""

from setdown.cli.main import main


def run(*words):
    """The exit status. Words may be paths and numbers."""
    return main([str(word) for word in words])

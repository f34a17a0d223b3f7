"""The errors that Setdown raises on purpose."""


class SetdownError(Exception):
    """A failure whose one-line message names the cause for the user."""


class InputError(SetdownError):
    """A file, message or setting that cannot be used."""

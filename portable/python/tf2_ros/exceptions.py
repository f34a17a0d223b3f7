"""Why a lookup fails."""


class TransformException(Exception):
    """The base of the others."""


class LookupException(TransformException):
    """A frame is unknown."""


class ConnectivityException(TransformException):
    """The frames are in separate trees."""


class ExtrapolationException(TransformException):
    """The time is outside what the buffer holds."""


class InvalidArgumentException(TransformException):
    """A frame's name is empty or starts with a slash."""

"""The exception for invalid input, as opposed to an internal error."""


class InputError(ValueError):
    """Invalid input. The message names the location, the cause and the fix. The exit code is 2."""


class ConnectionFailedError(InputError):
    """A server could not be reached, so further requests to it would fail too."""

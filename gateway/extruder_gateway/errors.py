"""The one error that users are meant to read."""


class UserError(Exception):
    """Bad input. The message names the place, the cause and the remedy."""

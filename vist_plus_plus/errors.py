"""The one error that the command shows without a traceback."""


class VistppError(ValueError):
    """Something the user can put right. The message names the cause, in one line."""

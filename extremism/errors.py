"""The one error that callers are expected to catch."""


class ExtremismError(Exception):
    """Something the user can put right. The message says what is wrong, where, and what to do next."""

"""The error that users are shown in place of a traceback."""


class BadInput(Exception):
    """Something that the user gave cannot be used; the message names the cause. Ends in exit status 2."""

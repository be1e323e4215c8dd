"""Checks of a user's own program."""

"""Turns pasted listings and logs into the facts that a live run collects."""

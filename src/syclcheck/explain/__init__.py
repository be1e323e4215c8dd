"""Reads pasted listings and logs into the same facts that a machine gives."""

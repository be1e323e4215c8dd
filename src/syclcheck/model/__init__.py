"""Frozen, typed facts and findings, and the knowledge needed to read them."""

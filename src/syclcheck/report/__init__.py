"""Saved reports: reading, redaction, the archive and comparison."""

"""Thin click commands: options in, exit status out. Each imports its machinery only when it runs."""

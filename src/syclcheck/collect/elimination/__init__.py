"""Finds the cause of a bad outcome with no knowledge of causes: by changing the environment until it is gone."""

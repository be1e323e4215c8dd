"""Facts read with no driver loaded."""

"""The only code that loads a driver. It runs in child processes, and imports little so that they start fast."""

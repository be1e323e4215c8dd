"""The messages that point to a cause, in one table for each program or library that prints them."""

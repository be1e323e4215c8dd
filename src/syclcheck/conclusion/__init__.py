"""The last words of every run: what it all comes to, and the one thing to do first."""

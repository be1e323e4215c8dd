"""What goes wrong only with several devices."""

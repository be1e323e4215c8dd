"""What to do about a finding, as data, and how that is written for one machine's shell and installers."""

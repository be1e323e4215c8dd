"""Functions from facts to verdicts. They run nothing and read nothing. order.py lists them all."""

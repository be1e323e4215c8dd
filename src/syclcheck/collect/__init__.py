"""Gathers the facts about one runtime by running tasks in workers. It judges nothing."""

"""The reductions of containers and of dates."""

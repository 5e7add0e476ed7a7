"""The gathers, scatters and bags of containers."""

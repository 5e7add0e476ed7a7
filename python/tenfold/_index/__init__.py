"""Gathers, their inverses, and what an embedding layer makes of both."""

"""Operators that are registered with PyTorch, and the functions that call them."""

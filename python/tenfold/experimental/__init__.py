"""Interfaces that any release may change or remove."""

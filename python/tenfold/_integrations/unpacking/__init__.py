"""Reads any argument as plain arrays: its values, where they are missing, and its labels."""

"""Reductions over any set of axes. The docstring of `tenfold` describes their shared arguments.

Each function spells out its signature and makes one call: a shared helper would slow small calls.
"""

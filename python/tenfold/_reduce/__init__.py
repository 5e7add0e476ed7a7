"""Reductions over any set of axes.

Each function spells out its signature and makes one call into the extension, because a helper in
between would slow small calls.
"""

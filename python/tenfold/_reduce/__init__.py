"""Reductions over any set of axes.

Each function spells out its signature, or is the twin of one that does. It makes one call into the
extension, because a helper in between would slow small calls.
"""

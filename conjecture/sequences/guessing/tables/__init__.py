"""Guessing in two dimensions: the terms as the rows of a triangle T(n,k), regular or not.

An array that is read by antidiagonals is a regular triangle, since every ansatz here is closed
under that change of indices. `table` infers the row lengths, and `search` schedules the ansatzes.
"""

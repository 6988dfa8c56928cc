"""The symbol of the three-gluon form factor: a map from words of 2L letters to integers.

This package reads symbols, checks their linear relations, completes partial symbols, and builds
corpora from them.
"""

"""Deterministic solvers, each of which fits one family of formulas to the terms.

A solver is a module with `find_fits(terms, offset)`, which yields `Fit`s built with `builder`. A
fit need not be correct: `CandidateRanker` evaluates it against every term. `views` and `triangles`
transform a sequence into helper sequences, and `transforms` combines the helpers' formulas.
"""

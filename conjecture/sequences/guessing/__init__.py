"""Guessing equations with polynomial coefficients, by linear algebra modulo primes.

An *ansatz* is a list of monomials, such as a(n), a(n-1), a(n-2) or 1, A, A^2. A *relation* gives
each a polynomial coefficient so that the sum vanishes on the terms. `order_basis` finds relations
modulo one prime, `relations` lifts them to the integers, and `engine` schedules the ansatzes of
`recurrences` and `series_equations`. Every result is a `Fit`, which the ranker checks exactly.
"""

"""Induction on the natural numbers, and on the inductive types that a theory declares.

`schemes` splits a statement into the cases of an induction, and `unfolding` instantiates numeric
recurrences in them. `theory` reads recursive definitions as rewrite rules, which `rewriting`
applies. With them, `waterfall` proves statements and `instances` refutes them on constructor terms.
"""

"""Concrete syntax: the Mizar-like language and TPTP to formulas, and formulas back to text.

A statement passes through `lexer`, `parser` (with `precedence`) and `elaborator`. `variable_types`
and `ambiguity` search over repeated runs of those, and `language` is the entry point.
"""

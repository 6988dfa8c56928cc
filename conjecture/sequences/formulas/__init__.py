"""The formula language: the notation of OEIS authors, parsed, printed and evaluated exactly.

`parser` turns a line of text into a `formula.Formula`, using `syntax` (the grammar), `clauses`
(equations and their conditions) and `names` (name resolution). `printer` is its inverse.

`definitions` computes the terms of a formula, and `evaluation` the value of one expression.
`operators` is the table of functions, which `arithmetic`, `combinatorics` and `number_theory`
implement on the types of `values`, `reals` and `series`. `infinite_loops` evaluates infinite sums
and products, with the tail bounds of `intervals`, `tails` and `valuations`.
"""

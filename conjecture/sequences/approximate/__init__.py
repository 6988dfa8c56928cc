"""Formulas for sequences of decimals, found in floating point.

`interpreter` evaluates them; `meet_in_middle`, `regression` and `sinusoids` propose them;
`formatting` converts them to the formula language; `ranker` scores them; `proposer` runs it all.
"""

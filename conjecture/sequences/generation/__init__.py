"""The `generate` command for sequences.

`pipeline` batches the entries, `inference` runs the models, `proposer` schedules the solvers and
the search, and `equivalents` finds other forms of the best formula.
"""

"""Programs: the subset of the formula language that the model writes and compiled code runs.

`program` and `templates` define them, `opcodes` encodes them as int32 rows, and `interpreter`
runs those rows in int64. The other modules sample, mutate and search programs with numba.
"""

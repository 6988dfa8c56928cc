"""The `search` proposer, which finds templates without a model.

`pool` loads the mined programs. `local` mutates them, `pairs` and `compositions` combine them,
`sieve` uses them as predicates, and `prime_filters` selects their prime terms. `enumeration` tries
every short recurrence.
"""

"""Proofs that one description of a sequence follows from another, for all indices.

The difference between the two sides of a claim is shown to satisfy a linear recurrence, and to be
zero at enough consecutive indices, past every singular one, that it is zero for ever.

`certificate` checks a proof. It trusts only exact evaluation and the normal forms of `rational`,
`algebra`, `series_ring`, `sequence_ring` and `sums`. `search` and `telescoping` find certificates,
and a fault in them can only lose a proof.
"""

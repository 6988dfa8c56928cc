"""Proof search: subsumption by library facts, premise selection and automatic theorem provers.

`subsumption` recognises known and trivial statements. For any other, `premise_selection` ranks the
facts with the `ranker` network, `problems` builds first-order problems from the best, and
`portfolio` divides the timeout among the provers that `runner` starts. `smt_arithmetic` translates
statements about numbers. Only `ranker_training` imports torch, and verification never imports it.
"""

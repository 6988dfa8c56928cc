"""Conjecturing: propose statements by analogy with known ones, then check and rank them.

`build_corpus` pairs and mines a library. `task` trains a model to select edits from a statement's
`shortlist`. `search` takes proposals from the `proposer`, orders them by the `verdict_ranker`, and
proves them; `pipeline` reads the prompts, and ranks the results by `interest`.
"""

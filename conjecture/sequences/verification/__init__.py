"""`verify` for sequences: checking formulas against terms.

`pipeline` turns the input into `checks`, each one formula and one sequence. The formula comes from
the user, from the entry itself (`entry_lines`) or from the output of `generate` (`saved_results`).
`verdicts` judges a check by its best interpretation (`interpretations`), and `comparison` compares
the formula with the terms under one interpretation, which includes an `indexing` of the terms.
"""

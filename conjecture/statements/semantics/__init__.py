"""Exact evaluation of statements, and the search for counterexamples.

- Values: `values` represents them, and `reals`, `arithmetic`, `sets`, `number_sets`, `functions`
  and `measures` operate on them. `interpretations` and `structures` name these operations.
- Evaluation: `evaluator` compiles formulas over the finite `domains` of their variables.
  `unfolding` evaluates `definitions`, and `implicit` solves those of the form `it means P`.
- Samples: `sampling` chooses values by type and `guided_sampling` by a formula. Structures come
  from `structure_pools` and `stock`, and infinite functions from `function_samples`.
- Verdicts: `counterexamples` refutes a statement, and `residues` proves one by cases.
"""

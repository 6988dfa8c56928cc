"""Edits that turn a statement into an analogous one, and how they are mined from a library.

A statement is encoded as tokens (`prefix_form`) and rewritten by an `edit`. `pairing` finds similar
theorems, `alignment` and `mining` compute the edits between them, and `analogies` ranks and stores
those. `candidates` and `steering` list the edits that apply to a new statement, and `retyping`
turns edited tokens into a well-typed formula.
"""

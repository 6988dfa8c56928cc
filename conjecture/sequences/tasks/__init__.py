"""The three sequence models as training tasks, with their inputs, targets and data.

`recurrences` maps exact terms to a template, `reals` maps decimals to a recurrence, and `numeric`
maps terms to the next term. Nothing here imports torch.
"""

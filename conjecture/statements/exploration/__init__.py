"""Theory exploration, after QuickSpec (Claessen, Smallbone and Hughes, 2010).

`explorer` enumerates the well-typed terms of a `signature`, and groups them by their values in
`samples`. Two terms of one group make a law, unless `pruning` derives it from earlier laws.
"""

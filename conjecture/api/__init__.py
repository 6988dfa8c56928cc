"""The public functions, one per command.

Each resolves the subject of its input (`routing`), checks the options that its signature declares
(`options`), builds that subject's config and calls it. A subject's code is imported only after
that, so that a command loads nothing that it does not use.
"""

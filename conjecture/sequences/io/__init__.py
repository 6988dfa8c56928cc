"""Sequence input: text, files and the OEIS, read into `Entry` values.

`inputs` resolves a command's argument, and `reader` detects a file's format. `lists`, `layouts` and
`numerals` parse the terms. The `oeis` modules download, index and search the OEIS.
"""

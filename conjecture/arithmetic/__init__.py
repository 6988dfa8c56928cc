"""Integer tasks: transformers that learn functions of integers, and analyses of their errors.

`data` generates, encodes and caches examples; `training` trains and evaluates on them;
`amplitudes`, `int2int` and `probes` build on both.
"""

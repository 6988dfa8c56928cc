"""Ternary probes: for each output bit, a threshold on input bits weighted -1, 0 or 1.

`features` turns examples into bits, `fitting` searches for weights using `kernels`, `lookup` gives
a memorization baseline, and `pipeline` combines them into a `results.Probe`.
"""

"""Finite models of a theory: `finder` searches for one, `model` evaluates, `tables` describes."""

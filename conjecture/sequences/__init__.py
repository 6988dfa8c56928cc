"""Sequences: read terms, propose formulas for them, and check formulas exactly."""

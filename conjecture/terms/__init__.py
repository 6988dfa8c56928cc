"""Expression trees, their prefix encoding and pattern matching.

Every subject parses its text into a `Term` once, at input.
"""

from conjecture.terms.prefix import from_prefix, to_prefix
from conjecture.terms.term import MAX_DEPTH, Term

__all__ = ["MAX_DEPTH", "Term", "from_prefix", "to_prefix"]

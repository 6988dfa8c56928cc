"""Readers that build a Library from the MML or from Mizar-like text, and the library cache."""

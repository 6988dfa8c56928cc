"""Embeddings of a library's symbols and statements (`vectors`), and what they are used for.

`queries` answers `neighbours` and `analogy`, `nearest_pairs` pairs statements by cosine similarity,
and `vector_offset` proposes edits by vector arithmetic.
"""

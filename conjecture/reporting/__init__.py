"""Presentation of results: text tables (`score_tables`), figures, and the HTML report (`page`)."""

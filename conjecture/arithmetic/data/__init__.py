"""Examples for integer tasks: sampling, token encodings, file readers, the token cache, corpora.

Nothing here imports torch.
"""

"""Compatibility with Int2Int (github.com/f-charton/Int2Int): flags, logs and run directories."""

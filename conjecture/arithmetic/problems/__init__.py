"""Problems on any values: their definition, the built-in table, sampling and example files."""

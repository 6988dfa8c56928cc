"""The data model of statements: formulas, libraries, their feature index, and source positions."""

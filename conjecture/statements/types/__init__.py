"""Mizar's soft type system: type inference, type checking and overload resolution."""

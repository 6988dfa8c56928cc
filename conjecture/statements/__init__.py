"""Formal statements: read a library, then type, test, prove or refute what is stated in it.

Start from `verification.verify_statements`, or from `loading.load_library` and `checker.Checker`.
"""

"""Tells the capture library what only Python knows. It needs nothing but the standard library."""

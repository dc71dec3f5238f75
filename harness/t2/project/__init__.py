"""Writes a circuit as a standalone project in its library's own language."""

"""Runs a circuit on a library, and checks and prints its results."""

"""The `t2` command: a thin layer over the other packages."""

from t2.cli.parser import main

__all__ = ["main"]

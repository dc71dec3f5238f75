"""Keeps a command from replacing a file that it reads."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from t2.base.errors import T2Error


def _identity(path: Path) -> tuple[int, int] | None:
    """Identifies a regular file by whatever link or path names it. Returns None for a pipe or a terminal."""
    try:
        # The path is resolved first, since `new/../file` is `file` once a command has made the folder.
        status = Path(os.path.realpath(path)).stat()
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def refuse_to_replace(read: Iterable[Path], written: Iterable[Path], flag: str) -> None:
    """Raises if a file in `written` is also in `read`. `flag` is the option that chose where to write."""
    existing = {identity: path for path in written if (identity := _identity(path))}
    for path in read if existing else ():
        if (identity := _identity(path)) and (output := existing.get(identity)):
            alias = f" ({path})" if path != output else ""
            raise T2Error(
                f"writing {output} would replace a file that this command reads{alias}; give {flag} another name"
            )

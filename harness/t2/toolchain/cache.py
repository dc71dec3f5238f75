"""The user's cache folder."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("T2_CACHE") or platformdirs.user_cache_dir("t2")).resolve()


def digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:16]

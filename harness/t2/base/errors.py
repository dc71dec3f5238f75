"""The one exception that the command line turns into a message."""

from typing import Literal

# A report's word for how its run ended.
Status = Literal["ok", "wrong", "unsupported", "infeasible", "timeout", "out_of_memory", "error"]


class T2Error(Exception):
    """Something the user can act on. `status` is the report's word for it."""

    def __init__(self, reason: str, status: Status = "error", shown: str | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.status = status
        self.shown = shown or f"t2: error: {reason}"


class BackendUnavailableError(T2Error):
    """A toolchain or a library is missing; the reason says how to get it."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, "unsupported")


class SkippedError(T2Error):
    """A run that was predicted to pass a limit, and so was not started."""

    def __init__(self, reason: str, status: Status) -> None:
        super().__init__(f"skipped: {reason}", status)

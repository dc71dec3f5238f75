"""The compiler's flags. flags.json describes each once, for t2c, for `t2`, and for the files that can pin one."""

from pathlib import Path
from typing import Literal

import msgspec

# `run`, `explain` and `compile` take every flag. A flag's `also` says which of these take it too.
Taker = Literal["compare", "config", "manifest"]


class Flag(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    # The field of a Request that it sets, which is also its name in a configuration file or a manifest.
    name: str
    flag: str
    help: str
    metavar: str | None = None
    range: tuple[int, int] | None = None
    real_range: tuple[float, float] | None = None
    # A word that the flag takes beside the numbers in its range.
    word: str | None = msgspec.field(default=None, name="or")
    choices: tuple[int | str, ...] = ()
    repeats: bool = False
    also: tuple[Taker, ...] = ()

    @property
    def value_type(self) -> type[bool] | type[int] | type[float] | type[str]:
        if self.real_range:
            return float
        if self.range or (self.choices and isinstance(self.choices[0], int)):
            return int
        return str if self.choices or self.metavar else bool

    def words(self, value: object) -> list[str]:
        """Gives the arguments that pass a value to t2c."""
        if self.value_type is bool:
            return [self.flag] * bool(value)
        values = value if isinstance(value, list) else [value] * (value is not None)
        return [word for each in values for word in (self.flag, str(each))]


FLAGS = {
    flag.name: flag
    for flag in msgspec.json.decode(Path(__file__).with_name("flags.json").read_bytes(), type=list[Flag])
}


def flags_for(taker: Taker) -> dict[str, Flag]:
    return {name: flag for name, flag in FLAGS.items() if taker in flag.also}

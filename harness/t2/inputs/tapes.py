"""The words of a Juliet tape: integers, with spaces, commas or new lines between them."""

import re

from t2.inputs.spreadsheets import GROUPED, Doubt, doubt_about_decimals, doubt_about_groups, merged

_WORD = re.compile(r"([-+]?[0-9]{1,400})(?:\.0*)?|0[xX][0-9a-fA-F]+|0[bB][01]+")
# Words that only commas separate, or the special spaces that spreadsheets put between thousands.
_RUN = re.compile(r'[^\s,;"]+(?:[,\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}][^\s,;"]+)*')
_IN_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}(?:[,\s][0-9]{3}){1,20}(?:\.0*)?")
# A list would hardly have a word such as 000 or 050 after one that is not padded.
_PADDED_GROUP = re.compile(r"[,\s]0")


def read_tape(text: str) -> tuple[list[int], Doubt | None]:
    lines = [re.split("#|//", line)[0].strip() for line in text.splitlines()]
    runs = [run for line in lines for run in _RUN.findall(line)]
    commas_separate = any("," in run and not _IN_THOUSANDS.fullmatch(run) for run in runs)
    points_are_decimal = any("." in run and not GROUPED.fullmatch(run) for run in runs)
    words, doubts = [], []
    for number, line in enumerate(lines, 1):
        place = f"line {number}"
        # Plain spaces are the usual separator, so they count only in a line such as `1 000`.
        for run in [line] if _IN_THOUSANDS.fullmatch(line) and _PADDED_GROUP.search(line) else _RUN.findall(line):
            if _IN_THOUSANDS.fullmatch(run):
                doubt = doubt_about_groups(run, place, "put each on its own line")
                if _PADDED_GROUP.search(run):
                    raise ValueError(f"{doubt.problem}; {doubt.fix}")
                if not commas_separate:
                    doubts.append(doubt)
            for word in re.split(r"[,\s]", run):
                is_doubtful = GROUPED.fullmatch(word) and not points_are_decimal
                if not (match := _WORD.fullmatch(word)):
                    advice = f"; for thousands, write {word.replace('.', '')}" if is_doubtful else ""
                    raise ValueError(f"{place}: {word[:40]!r} is not an integer{advice}")
                if is_doubtful:
                    doubts.append(doubt_about_decimals(word, place))
                words.append(int(match[1]) if match[1] else int(word, 0))
    return words, merged(doubts)

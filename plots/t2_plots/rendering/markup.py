"""Writes tables and figures as LaTeX, and tables as Markdown. Text from records stays text."""

import re

from tabulate import tabulate

from t2_plots.table import Line, Table

LATEX_TEXT = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # A row that began with one of these would be read as an option of the line break before it.
        "[": "{[}",
        "*": "{*}",
        "\n": " ",
    }
)
NOTICE = "% Written by T2, which will overwrite it."
PREAMBLE = r"""\documentclass[twocolumn]{article}
\usepackage[letterpaper, textwidth=7in, textheight=9.25in, columnsep=0.33in]{geometry}
\usepackage[T1]{fontenc}
\usepackage{mathptmx, graphicx, booktabs}
\extrafloats{200}
\begin{document}
"""


def _latex(text: str) -> str:
    return text.translate(LATEX_TEXT)


def _float(kind: str, is_wide: bool, lines: list[str]) -> str:
    environment = kind + "*" * is_wide
    return "\n".join([NOTICE, rf"\begin{{{environment}}}[tp]", r"\centering", *lines, rf"\end{{{environment}}}", ""])


def _captioned(name: str, caption: str) -> str:
    return rf"\caption{{{_latex(caption)}}}\label{{t2:{name}}}"


def _latex_line(line: Line, columns: int, is_first: bool) -> str:
    if line.kind == "title":
        return rf"\multicolumn{{{columns}}}{{@{{}}l}}{{\emph{{{_latex(line.texts[0])}}}}} \\"
    if line.kind == "row":
        return " & ".join(map(_latex, line.texts)) + r" \\"
    stacked = [r"\\".join(map(_latex, text.split("\n"))) for text in line.texts]
    headings = " & ".join(rf"\shortstack[r]{{\strut {text}\strut}}" for text in stacked)
    return "\n".join([r"\toprule" if is_first else r"\midrule", headings + r" \\", r"\midrule"])


def latex_table(name: str, table: Table, caption: str, *, is_wide: bool) -> str:
    return _float(
        "table",
        is_wide,
        [
            _captioned(name, caption),
            r"\footnotesize\setlength{\tabcolsep}{3pt}",
            rf"\begin{{tabular}}{{@{{}}l{'r' * (table.columns - 1)}@{{}}}}",
            *(_latex_line(line, table.columns, not index) for index, line in enumerate(table.lines())),
            r"\bottomrule",
            r"\end{tabular}",
        ],
    )


def latex_figure(name: str, caption: str, *, is_wide: bool) -> str:
    return _float("figure", is_wide, [rf"\includegraphics[width=\linewidth]{{{name}.pdf}}", _captioned(name, caption)])


def latex_document(names: list[str]) -> str:
    """Returns a two-column document that holds the named figures and tables."""
    return f"{NOTICE}\n{PREAMBLE}" + "".join(f"\\input{{{name}.tex}}\n" for name in names) + "\\end{document}\n"


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~#]", r"\\\g<0>", " ".join(text.split()))


def markdown_table(table: Table, caption: str) -> str:
    blocks = [_markdown(caption)]
    for part in table.parts:
        count = len(part.headings)
        rows = [[_markdown(cell.text) for cell in row] + [""] * (count - len(row)) for row in part.rows]
        alignment = ["left", *["right"] * (count - 1)]
        grid = tabulate(rows, list(map(_markdown, part.headings)), "pipe", disable_numparse=True, colalign=alignment)
        blocks += [f"**{_markdown(part.title)}**", grid]
    return "\n\n".join(blocks) + "\n"

"""Evaluation time by library: one panel for each benchmark."""

import math
from collections import defaultdict

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from t2_plots.records import Record

# Okabe and Ito's colour-blind-safe palette.
LIBRARIES = {
    "seal": ("SEAL", "#0072B2"),
    "openfhe": ("OpenFHE", "#009E73"),
    "helib": ("HElib", "#CC79A7"),
    "lattigo": ("Lattigo", "#E69F00"),
    "tfhe": ("TFHE-rs", "#D55E00"),
}
COLUMNS = 2
GAP = 0.8


def _style(backend: str) -> tuple[str, str]:
    return LIBRARIES.get(backend, (backend, "#777777"))


def _literal(text: str) -> str:
    return text.replace("$", r"\$")


def _group_label(record: Record) -> str:
    params = record["params"]
    threads = f", {params['threads']} threads" if params["threads"] > 1 else ""
    setting = f"{params['encoding']}, {params['scheme'].upper()}, -O{params['optimisation']}{threads}"
    return f"{record['benchmark']['size']}\n{setting}"


def _panel(axes: Axes, records: list[Record], shortest: float) -> None:
    groups = defaultdict(list)
    for record in records:
        groups[_group_label(record)].append(record)
    position, ticks = 0.0, []
    for group in groups.values():
        ticks.append(position + (len(group) - 1) / 2)
        hashes = [record["circuit"].get("hash") for record in group if record["status"] == "ok"]
        for record in sorted(group, key=lambda record: record["params"]["backend"]):
            name, colour = _style(record["params"]["backend"])
            if record["status"] == "ok":
                seconds = record["seconds"]["eval"]
                axes.barh(position, seconds, height=0.9, color=colour)
                label = f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"
                if len(set(hashes)) > 1:
                    label += f" (circuit {'ABCDEFGH'[list(dict.fromkeys(hashes)).index(record['circuit']['hash'])]})"
            else:
                seconds, label = shortest, f"{name}: {record['status'].replace('_', ' ')}"
            axes.annotate(_literal(label), (seconds, position), (3, 0), textcoords="offset points", va="center", size=8)
            position += 1
        position += GAP + max(0, 2 - len(group)) / 2
    axes.set_yticks(ticks, map(_literal, groups), size=8)
    axes.set_ylim(position - GAP, -1)
    axes.set_title(_literal(records[0]["benchmark"]["title"]), size=11)
    axes.set_xlabel("evaluation time (s)")
    axes.grid(axis="x", alpha=0.3)
    axes.set_axisbelow(True)


def comparison(records: list[Record]) -> Figure:
    by_benchmark = defaultdict(list)
    for record in records:
        by_benchmark[record["benchmark"]["name"]].append(record)
    times = [record["seconds"]["eval"] for record in records if record["status"] == "ok"] or [1.0]
    shortest, longest = min(times) / 2, max(times) * 30

    rows = math.ceil(len(by_benchmark) / COLUMNS)
    tallest = max(map(len, by_benchmark.values()))
    figure = Figure(figsize=(12, 1 + rows * (1.3 + 0.22 * tallest)), layout="constrained")
    for index, name in enumerate(sorted(by_benchmark), 1):
        axes = figure.add_subplot(rows, COLUMNS, index, xscale="log", xlim=(shortest, longest))
        _panel(axes, by_benchmark[name], shortest)

    styles = map(_style, sorted({record["params"]["backend"] for record in records}))
    handles = [Patch(color=colour, label=_literal(name)) for name, colour in styles]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles), frameon=False)
    figure.suptitle(
        _literal(f"Server time on {records[0]['machine']['processor']}, one thread unless marked. Shorter is faster.\n")
        + "Compare bars within a group. They run one circuit, unless letters mark different ones."
    )
    return figure

"""The page that figures are sized for, and the settings that they are drawn with."""

from contextlib import AbstractContextManager
from typing import Any

from matplotlib import style

# The widths of one column and of both in ACM's two-column format, in inches. IEEE's and USENIX's are no narrower.
ONE_COLUMN, TWO_COLUMNS = 3.33, 7.0
# This leaves room on the page for a caption.
TALLEST = 8.0
TYPE_SIZE = 7
POINTS_AN_INCH = 72

_SETTINGS: dict[str, Any] = {
    # Names from records are text, even with a dollar sign.
    "text.parse_math": False,
    "font.size": TYPE_SIZE,
    "axes.titlesize": TYPE_SIZE + 1,
    "axes.linewidth": 0.5,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#DDDDDD",
    "grid.linewidth": 0.4,
    "hatch.linewidth": 0.6,
    "lines.linewidth": 1,
    "lines.markeredgewidth": 0.4,
    **{f"{axis}tick.major.{key}": value for axis in "xy" for key, value in (("size", 2), ("width", 0.5), ("pad", 2))},
    # Publishers refuse the Type 3 fonts that matplotlib embeds by default.
    "pdf.fonttype": 42,
    # With this, the same records give the same SVG.
    "svg.hashsalt": "t2",
}


def page_style() -> AbstractContextManager[None]:
    """Replaces the user's matplotlib settings, which could change the sizes or send labels through TeX."""
    return style.context(_SETTINGS, after_reset=True)

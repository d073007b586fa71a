"""The comparisons behind a verdict, as the rows of its picture in the report."""

import math
from collections.abc import Sequence
from typing import Any

from dualicl.core.records import Row
from dualicl.results.rounding import rounded

#: In the folder of a job that judges claims.
MARGINS = "margins.json"
MAX_ROWS = 12


def closest(margins: Sequence[Row]) -> dict[str, Any]:
    """Those nearest to failing, in their own order, with their bars' ends between -1 and 1.

    Each margin is divided by the size of what it compares, so that a risk of 1 and a risk of a
    millionth fit on one axis.
    """
    shares = [_shares(margin) for margin in margins]
    order = {"fails": 0, "inconclusive": 1}
    ranked = sorted(
        range(len(margins)), key=lambda i: (order.get(margins[i]["verdict"], 2), shares[i][0])
    )
    chosen = sorted(ranked[:MAX_ROWS])
    span = max((abs(end) for i in chosen for end in shares[i]), default=0) or 1.0
    rows = [
        {
            "place": margins[i]["place"],
            "verdict": margins[i]["verdict"],
            "text": str(rounded(margins[i]["value"], margins[i]["reach"])),
            "bar": [round(end / span, 4) for end in shares[i]],
        }
        for i in chosen
    ]
    return {"count": len(margins), "span": f"{100 * span:.3g}%", "rows": rows}


def _shares(margin: Row) -> list[float]:
    """The interval's lower end, the margin and the upper end. No margin exceeds its size."""
    value, reach = margin["value"], margin["reach"]
    size = margin["size"] or reach or 1.0
    ends = (end / size for end in (value - reach, value, value + reach))
    return [0.0 if math.isnan(end) else max(-1.0, min(1.0, end)) for end in ends]

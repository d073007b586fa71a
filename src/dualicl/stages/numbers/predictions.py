"""Keeps each prompt's prediction, for ``keep: [predictions]``."""

from typing import Any

import numpy as np
import pyarrow as pa

from dualicl.metrics.base import MetricInput


def prediction_rows(scored: MetricInput, metrics: list[Any]) -> pa.Table:
    """For class labels, the likeliest of the classes that `error_rate` allows."""
    count = len(scored.clean)
    choices = next((metric.choices for metric in metrics if metric.kind == "error_rate"), None)
    columns = {
        "prompt": scored.prompts.first + np.arange(count),
        "k": np.full(count, scored.k),
        "prediction": scored.prediction.mode(choices),
        "clean": scored.clean,
    }
    return pa.table({name: np.array(values) for name, values in columns.items()})

"""How an experiment's results were made, from the records of its jobs."""

from collections import Counter
from collections.abc import Sequence

from dualicl.core.records import Row


def methods(records: Sequence[Row]) -> dict[str, str]:
    """Heading -> a line. A job whose folder was deleted has left no record, and is not counted."""
    done = [record for record in records if "stage" in record]
    stages = Counter(record["stage"] for record in done)
    versions: dict[str, dict[str, None]] = {}
    for record in done:
        for name, version in record["versions"].items():
            versions.setdefault(name, {})[version] = None
    seconds = sum(record["cpu_seconds"] for record in done)
    lines = {
        "Training": "; ".join(_training(record) for record in done if record["stage"] == "train"),
        "Jobs": ", ".join(f"{count} {stage}" for stage, count in stages.items())
        + f", in {seconds:,.1f} CPU-seconds",
        "Devices": ", ".join(dict.fromkeys(record["device"] for record in done)),
        "Versions": ", ".join(f"{name} {' and '.join(found)}" for name, found in versions.items()),
    }
    return {heading: line for heading, line in lines.items() if line and done}


def _training(record: Row) -> str:
    steps = record["params"]["recipe"]["steps"]
    is_reused = record.get("reused") or "adopted" in record
    origin = ", reused from other code of dualicl" if is_reused else ""
    return f"{record['label']} ({record['parameters']:,} parameters, {steps:,} steps{origin})"

"""What a run costs beside its jobs' own work, in CPU time: a sweep, and the default study.

The second is a whole `make` from an empty store. `--sweep-only` leaves it out.
"""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from verdicts import finish, report

ROOT = Path(__file__).resolve().parent.parent
START = [sys.executable, "-c", "import numpy, pyarrow.parquet, pydantic"]
POINTS, STARTS = 100, 9
#: Each point has prompts and an evaluation of its own. The diagnosis is a second of real work.
SWEEP = {
    "world": {"kind": "linear_mixture", "arrangement": "tetrahedron", "delta": 1},
    "prompts": {"kind": "prior", "k": [0, 1, 2, 4, 8, 16], "count": 1000},
    "sweep": {"world.delta": [(point + 1) / POINTS for point in range(POINTS)]},
    "diagnosis": False,
}


def cpu_seconds(command: list[str]) -> float:
    """Of the command and of every process that it starts."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def run(folder: str, *options: str) -> tuple[float, float]:
    """The CPU time of a run as `make` starts it, and the part that its jobs' records claim."""
    launch = [sys.executable, "-m", "dualicl", "run", "--cores", "2"]
    total = cpu_seconds([*launch, "--directory", folder, *options])
    records = [json.loads(p.read_bytes()) for p in Path(folder).glob("store/*/*/record.json")]
    own = sum(record["cpu_seconds"] for record in records)
    print(f"  {len(records)} jobs: {total:.1f} CPU-seconds, of which {own:.1f} are their own")
    return total, own


def main() -> None:
    print(f"An exact sweep of {POINTS} points")
    start = statistics.median(cpu_seconds(START) for _ in range(STARTS))
    with tempfile.TemporaryDirectory() as folder:
        study = Path(folder, "sweep.yaml")
        study.write_text(json.dumps({"experiments": {"sweep": SWEEP}}), encoding="utf-8")
        total, _ = run(folder, "--configfile", str(study))
    report(f"starts of Python, at {start:.2f} s", total / start, at_most=60)
    if "--sweep-only" not in sys.argv:
        print("The default study")
        with tempfile.TemporaryDirectory() as folder:
            total, own = run(folder)
        report("% outside the jobs' own work", 100 * (1 - own / total), at_most=12)
    finish()


if __name__ == "__main__":
    main()

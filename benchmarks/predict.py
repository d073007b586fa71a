"""`dualicl predict`, from a CSV file to CSV: rows against CPU time and peak memory.

python benchmarks/predict.py [--rows 250000 1000000 4000000] [--d 3]
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

SHAPES = ("short", "ragged", "single")


def write_prompts(path, shape, rows, d):
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv

    rng = np.random.default_rng(0)
    lengths = {
        "short": np.full(rows, 8),
        "ragged": rng.zipf(1.5, rows).clip(max=rows // 10),  # from 1 to a tenth of the file
        "single": np.array([rows]),
    }[shape]
    columns = {"prompt": np.searchsorted(np.cumsum(lengths), np.arange(rows), side="right")}
    columns |= {name: rng.normal(size=rows) for name in [*(f"x{i + 1}" for i in range(d)), "y"]}
    pyarrow.csv.write_csv(pa.table(columns), path)


def measure(world, prompts):
    command = [sys.executable, "-m", "dualicl", "predict", world, prompts]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("dualicl predict failed")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return usage.ru_utime + usage.ru_stime, megabytes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[250_000, 1_000_000, 4_000_000])
    parser.add_argument("--d", type=int, default=3)
    arguments = parser.parse_args()
    print("| Prompts | Rows | File (MB) | CPU (s) | Peak memory (MB) |\n|---|---|---|---|---|")
    with TemporaryDirectory() as folder:
        world, prompts = Path(folder, "world.yaml"), Path(folder, "prompts.csv")
        world.write_text(f"{{arrangement: basis, d: {arguments.d}, delta: 1/16}}")
        for shape in SHAPES:
            for rows in arguments.rows:
                # In a process of its own, since a child's peak memory starts at its parent's.
                writer = multiprocessing.Process(
                    target=write_prompts, args=(prompts, shape, rows, arguments.d)
                )
                writer.start()
                writer.join()
                seconds, memory = measure(world, prompts)
                size = prompts.stat().st_size / 1e6
                print(f"| {shape} | {rows:,} | {size:.0f} | {seconds:.1f} | {memory:.0f} |")


if __name__ == "__main__":
    main()

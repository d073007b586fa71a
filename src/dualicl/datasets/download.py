"""Downloads a public set from its home into the folder of data sets."""

import os
from collections.abc import Iterator
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from dualicl.datasets.catalogue import HUB, LINES, SETS
from dualicl.datasets.loading import read_file, read_lines
from dualicl.store.atomic import replacing

TIMEOUT_SECONDS = 60


def download(name: str, data: Path) -> Iterator[Path]:
    """Yield each file as it arrives. One that cannot be read as the set is not kept."""
    folder = data / (LINES[name].folder if name in LINES else name)
    source = LINES[name] if name in LINES else SETS[name].copies[0]
    for file, address in source.files.items():
        target = folder / file
        if target.is_file():
            continue
        address = address.replace(HUB, os.environ.get("HF_ENDPOINT", HUB).rstrip("/"))
        try:
            with urlopen(address, timeout=TIMEOUT_SECONDS) as response:
                raw = response.read()
        except (OSError, HTTPException) as error:
            raise ValueError(
                f"cannot download {address} ({error}); get it another way, and save it as {target}"
            ) from None
        if name in LINES:
            read_lines(name, Path(f"the download of {file}"), raw)
        else:
            read_file(name, SETS[name].copies[0], Path(f"the download of {file}"), raw)
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(target) as scratch:
            scratch.write_bytes(raw)
        yield target

"""Downloads a public set from its home into the folder of data sets."""

import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from dualicl.datasets.catalogue import HUB, LINES, SETS
from dualicl.datasets.loading import read_file, read_lines
from dualicl.store.atomic import replacing

TIMEOUT_SECONDS = 60
#: Of the files whose address names a commit. The others may be published anew at any time.
SHA256 = {
    "english_words/words.zip": "54ed02917d6771dcc3e8141218960d020947f7f2ccfd9ac9b320979349746015",
    "mr/sentence_polarity.zip": "6e1ed4405b65c7eabf1d199a7f7c437091ac21da0ea7467b410a74062574566b",
    "poem_sentiment/dev.tsv": "0770bd7b80e04c92da82e78f9f93ce35d38b334b4830fca2b9b4d7e174f152e5",
    "poem_sentiment/train.tsv": "09503a850796736a8e63504ae2c8de983f57dceebc2342ea93a7f7ad06af56d0",
    "sick/SICK_train.txt": "266cf8047149bd1d68138dd30439f3122bff30069740ac6705bb6197d9f1b48e",
    "sick/SICK_trial.txt": "5a88cfb62f8c6bd2a3cce0f2421ba2cb8c2be5ab4a800f6f01e2c64aafb7db56",
    "subj/subjectivity.zip": "741f3371e1a4375051b874fd82fd55857b90975473c91c19a3101cbe17fc4d8c",
}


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
            raw = _retrieve(address, file, SHA256.get(f"{folder.name}/{file}"))
        except (OSError, ValueError) as error:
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


def _retrieve(address: str, file: str, sha256: str | None) -> bytes:
    import pooch

    pooch.get_logger().setLevel("WARNING")  # its advice is for programmers
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
    with TemporaryDirectory() as cache:
        return Path(
            pooch.retrieve(address, sha256, file, cache, downloader=downloader)
        ).read_bytes()

"""Keeps this machine's paths, and keys, out of a bundle."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from detect_secrets.filters.heuristic import is_templated_secret
from detect_secrets.plugins import keyword
from detect_secrets.plugins.base import RegexBasedDetector
from detect_secrets.plugins.high_entropy_strings import Base64HighEntropyString
from detect_secrets.settings import default_settings, get_plugins

from dualicl.bundle.places import Places, settled
from dualicl.pipeline.ledger import RESULTS
from dualicl.usercode import copies

_PATH = re.compile(r"(?<![\w.:/<\\)])/(?:[\w.@+~-]+/)+[\w.@+~-]*")
#: Files and folders of these names often hold keys.
PRIVATE = (".*", "*.env", "*.pem", "*.key", "id_rsa*", "id_ed25519*", "*credential*", "*secret*")
#: What detect-secrets lacks: a long string behind a bare `key` or `token`, or a model's provider.
_TOKEN = re.compile(
    r"(?i:key|token|bearer)\W{1,8}[\w.]{0,30}?(?=[a-zA-Z-]{0,99}\d)[a-zA-Z\d-]{24}"
    r"|\b(sk-[\w-]{24}|(hf|gsk|github_pat)_[a-zA-Z\d]{20})"
)
ALLOWED = "pragma: allowlist secret"
_KEY_VARIABLE = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$")
SHORTEST_KEY = 8
#: Of each file. Past this there are only weights.
SEARCHED_BYTES = 20_000_000


def without_paths(value: Any, places: Places) -> Any:
    """JSON data in which each absolute path has become its place in the bundle, or its name."""
    if isinstance(value, dict):
        return {key: without_paths(item, places) for key, item in value.items()}
    if isinstance(value, list):
        return [without_paths(item, places) for item in value]
    if not isinstance(value, str):
        return value

    def relative(path: str) -> str:
        return str(places.of(settled(path)) or Path(path).name)

    if (
        value.startswith("/")
        and "\n" not in value
        and (Path(value).parent.is_dir() or _PATH.match(value))
    ):
        return relative(value)
    for folder in places.folders():
        value = re.sub(_start_of_path(folder), lambda _, f=folder: relative(f), value)  # type: ignore[misc]
    return value


def _start_of_path(folder: str) -> str:
    return rf"(?<![\w.]){re.escape(folder)}(?![\w.-])"


def check(folder: Path, places: Places, key_variables: set[str]) -> None:
    """Refuse a bundle in which any is left. The message holds no key."""
    keys = {
        name: value.encode(errors="replace")
        for name, value in os.environ.items()
        if (name in key_variables or _KEY_VARIABLE.search(name)) and len(value) >= SHORTEST_KEY
    }
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        name, content = path.relative_to(folder), b"\n".join(_searchable(path))
        for variable in (variable for variable, key in keys.items() if key in content):
            raise ValueError(f"{name} holds the value of {variable}; take it out of that file")
        # Results are full of hashes, and hold no word that is not in the user's own files.
        is_copy = name.parts[0] == RESULTS.name and name.parts[3:4] == (copies.FOLDER,)
        if is_copy and is_private(Path(*name.parts[4:])):
            raise ValueError(f"{name} may hold keys; take it out of that model's `depends`")
        if (is_copy or name.parts[0] != RESULTS.name) and (kind := _secret_in(content, name)):
            raise ValueError(
                f"{name} holds what looks like a key ({kind}); read it from the environment, or "
                f"if it is none, end its line with the comment '{ALLOWED}'"
            )
        for ours in places.folders():
            # Base 64 can spell a path as short as /root.
            is_there = os.fsencode(ours) in content and re.search(
                os.fsencode(_start_of_path(ours)), re.sub(rb"base64,[\w+/=]+", b"", content)
            )
            if is_there:
                raise ValueError(
                    f"{name} holds the absolute path {ours}, which a co-author will not have; "
                    "write it relative to the study, and run the study again"
                )


def is_private(path: Path) -> bool:
    """By its name or a folder's. Code is needed for a rerun, so only its contents count."""
    names = path.parent.parts if path.suffix == ".py" else path.parts
    return any(fnmatchcase(name.lower(), pattern) for name in names for pattern in PRIVATE)


def _secret_in(content: bytes, name: Path) -> str | None:
    """What kind of secret it holds. `analyze_string` only matches: nothing is verified online."""
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):  # UTF-16
        content = content.replace(b"\0", b"")
    content = re.sub(rb"[A-Za-z0-9+/=]{400,}", b"", content)  # a picture or an array, in base 64
    # The detectors are slow, so they get only text that has a long word, an address or a keyword.
    runs = (run.decode() for run in re.findall(rb"[\t -~]{12,}", content))
    telling = re.compile(r"[\w-]{20}|://|key|pass|pwd|secret")
    text = "\n".join(run for run in runs if telling.search(run.lower()) and ALLOWED not in run)
    with default_settings():
        detectors = [each for each in get_plugins() if isinstance(each, RegexBasedDetector)]
    for detector in (each for each in detectors if type(each).__name__ != "IPPublicDetector"):
        if not all(map(is_templated_secret, detector.analyze_string(text))):
            return str(detector.secret_type)
    forms = keyword.QUOTES_REQUIRED_DENYLIST_REGEX_TO_GROUP
    forms = forms if name.suffix == ".py" else keyword.CONFIG_DENYLIST_REGEX_TO_GROUP
    for line in re.findall(rf"(?i)(?:{'|'.join(keyword.DENYLIST)}).{{0,200}}", text):
        for value in keyword.KeywordDetector().analyze_string(line, forms):
            # Not a word, a sentence, a template or a variable's name.
            is_plain = not re.search(r"\d", value) and not line.lower().startswith("pass")
            if re.fullmatch(r"[^\s${<(]{8,}", value) and not (
                is_plain or re.fullmatch("[A-Z_]+", value)
            ):
                return keyword.KeywordDetector.secret_type
    entropy = Base64HighEntropyString()
    words = re.findall(r"[A-Za-z0-9]{30,}", text)
    is_random = any(entropy.calculate_shannon_entropy(w) > entropy.entropy_limit for w in words)
    return "a token" if is_random or _TOKEN.search(text) else None


def _searchable(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield file.read(SEARCHED_BYTES)
    if path.suffix == ".parquet":  # its text is compressed
        with pq.ParquetFile(path) as table:
            names = [field.name for field in table.schema_arrow if field.type == pa.string()]
            for column in table.read(names).columns:
                yield from (text.encode() for text in column.unique().drop_null().to_pylist())

"""Keeps every reply, outside any job's folder, so that no request is ever paid for twice.

``store/replies/<model>/`` holds a JSON Lines file for each process that wrote. Appending to a
file of one's own needs no lock, works on network disks, and a kill tears at most one line.
"""

import json
import re
import threading
import uuid
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from dualicl.core.errors import JobError
from dualicl.llm.parsing import log_probabilities, without_reasoning
from dualicl.llm.requests import Completion, Reply, Request, Scoring, most_tokens
from dualicl.store.atomic import check_preconditions
from dualicl.store.fingerprint import digest
from dualicl.store.formats import check_format

FOLDER = "replies"
FORMAT = "replies/1"
#: Of the replies that are kept now. Those that name none count as 1.
VERSION = 3


def request_key(request: Any) -> str:
    """Of a named tuple. Stored replies are found by this, so it must never change."""
    return digest([type(request).__name__, request._asdict()])[:32]


class Replies:
    def __init__(self, store: Path, identity: Mapping[str, Any]) -> None:
        """`identity` is all that decides a reply besides its request: the model, its revision."""
        name = re.sub(r"[^\w.-]+", "_", identity["name"])[-60:]
        self.folder = store / FOLDER / f"{name}-{digest(identity)[:16]}"
        self._header = {"format": FORMAT, **identity}
        self._own = self.folder / f"{uuid.uuid4().hex}.jsonl"
        self._writing = threading.Lock()
        self._known: dict[str, Reply] = {}
        for path in sorted(self.folder.glob("*.jsonl")):
            self._read(path)

    def __len__(self) -> int:
        return len(self._known)

    def include(self, other: "Replies") -> None:
        """Serve its replies too, where there is none here."""
        self._known = other._known | self._known

    def _read(self, path: Path) -> None:
        with path.open("rb") as file:
            for line in file:
                with suppress(ValueError, KeyError, TypeError):  # a damaged line is asked again
                    entry = json.loads(line)
                    if "format" in entry:
                        _check(entry["format"], path)
                    elif entry.get("check") in (None, _checksum(entry["request"], entry["reply"])):
                        self._note(entry["request"], entry["reply"])

    def _note(self, key: str, reply: Reply) -> None:
        """A request is repeated only by a later version or in a longer context, and that counts."""
        if key not in self._known or _rank(reply) > _rank(self._known[key]):
            self._known[key] = reply

    def get(self, request: Any) -> Reply | None:
        return self._known.get(request_key(request))

    def keep(self, request: Any, reply: Reply) -> None:
        check_preconditions()
        key = request_key(request)
        with self._writing:
            entries = [{"request": key, "reply": reply, "check": _checksum(key, reply)}]
            if not self._own.exists():
                self.folder.mkdir(parents=True, exist_ok=True)
                entries.insert(0, self._header)
            with self._own.open("a", encoding="ascii") as file:
                file.write("".join(json.dumps(entry) + "\n" for entry in entries))
            self._note(key, reply)


def _rank(reply: Reply) -> tuple[int, int]:
    return reply.get("version", 1), reply.get("context", 0)


def _checksum(key: str, reply: Reply) -> int:
    """The CRC-32 of an entry. Replies of version 1 have none."""
    return zlib.crc32(json.dumps([key, reply]).encode())


def _check(found: object, path: Path) -> None:
    try:
        check_format(found, FORMAT, path)
    except ValueError as error:
        raise JobError(str(error)) from None


def is_outdated(request: Request, reply: Reply) -> bool:
    """Whether the version that stored it may have got it wrong, so that it is asked once more."""
    version = reply.get("version", 1)
    if version < 2 and _is_outdated_since_2(request, reply):
        return True
    return version < 3 and bool(reply.get("length")) and _is_outdated_since_3(request, reply)


def _is_outdated_since_2(request: Request, reply: Reply) -> bool:
    """Version 1 took a busy server's error for an overflow, and stopped at a leading newline."""
    return "length" not in reply or (isinstance(request, Completion) and not reply["text"].strip())


def _is_outdated_since_3(request: Request, reply: Reply) -> bool:
    """Version 2 scored a prompt's last blanks with the label. From a server, it kept replies that
    were aborted, and completions that had gone through a chat template.
    """
    is_served = "context" in reply
    if isinstance(request, Scoring):
        if is_served:
            return log_probabilities(reply, request.continuation) is None
        return _ends_in_blanks(request)
    prompt_tokens = reply["length"] - request.max_tokens
    templated = isinstance(request, Completion) and prompt_tokens > most_tokens(request.prompt)
    return is_served and (templated or (reply["finished"] and not without_reasoning(reply["text"])))


def method_version(version: str, scorings: Iterable[Scoring]) -> str:
    """For a request that holds `scorings`. It is new only where their labels' tokens may be."""
    return f"{version}/3" if any(map(_ends_in_blanks, scorings)) else version


def _ends_in_blanks(request: Scoring) -> bool:
    return len(request.context) - len(request.context.rstrip()) > 1

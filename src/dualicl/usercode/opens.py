"""Sees which files a user's code reads, so that a warning can name those that no key follows."""

import ast
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

from dualicl.usercode.code import UserCode, now_running
from dualicl.usercode.imports import is_installed

MAX_NAMED = 10
SYSTEM = ("/proc", "/sys", "/dev", "/run", "/etc", "/usr", "/lib", "/System", "/Library")
#: Users keep files here, although the system owns the folders above.
WITHIN_SYSTEM = ("/dev/shm", "/run/media", "/run/user")
CACHE_VARIABLES = ("XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE", "TORCH_HOME", "MPLCONFIGDIR")
CACHES = (".cache", ".*_cache", "__pycache__", "torchinductor_*", ".git", "*.egg-info")
#: Compiled code opens these, unseen by Python, so a file whose name is written out counts as read.
OPENED_UNSEEN = (".safetensors", ".parquet", ".feather", ".arrow", ".h5", ".hdf5", ".onnx", ".gguf")

_recording: list["Opens"] = []


class Opens:
    def __init__(self) -> None:
        self.started = time.time_ns()
        self.read: dict[Path, UserCode] = {}
        self.written: set[Path] = set()

    def note(self, path: Path, flags: int, code: UserCode) -> None:
        if flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL | os.O_APPEND):
            self.written.add(path.resolve())
        # A newer file is the code's own too, by way of a subprocess or a compiled library.
        elif path not in self.read and path.stat().st_ctime_ns < self.started:
            self.read[path] = code

    def note_mentions(self, code: UserCode, arguments: Iterable[str]) -> None:
        nodes = (node for tree in code.sources.trees.values() for node in ast.walk(tree))
        texts = [str(node.value) for node in nodes if isinstance(node, ast.Constant)]
        for text in (text for text in (*texts, *arguments) if text.endswith(OPENED_UNSEEN)):
            for folder in (*code.folders, str(Path.cwd())):
                with suppress(OSError, ValueError):
                    self.note(Path(folder, text), os.O_RDONLY, code)
                    break

    def warnings(self, is_followed: Callable[[Path], bool]) -> list[str]:
        missed = {
            os.path.normpath(path): code
            for path, code in self.read.items()
            if path.is_file()
            and not _is_noise(path.resolve(), Path(code.folders[-1]))
            and path.resolve() not in self.written
            and not is_followed(path)
        }
        sentences = [
            f"{code} reads {name}, which is not under its `depends`: list it there, or a change "
            "to that file will leave these results stale."
            for name, code in sorted(missed.items())
        ]
        if len(sentences) > MAX_NAMED:
            more = len(sentences) - MAX_NAMED + 1
            sentences[-more:] = [f"{more:,} more files that are read are not under `depends`."]
        return sentences


@contextmanager
def recording() -> Iterator[Opens]:
    _install_hook()
    _recording.append(opens := Opens())
    try:
        yield opens
    finally:
        _recording.remove(opens)


@cache
def _install_hook() -> None:
    """Once, as a hook cannot be removed. It is idle outside a user's code."""
    sys.addaudithook(_hear)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if now_running and _recording and event in ("open", "sqlite3.connect", "ctypes.dlopen"):
        flags = arguments[2] if event == "open" else os.O_RDONLY
        with suppress(OSError, TypeError, ValueError):  # a descriptor, or no file at all
            _recording[-1].note(Path(os.fsdecode(arguments[0])).absolute(), flags, now_running[-1])


def _is_noise(path: Path, study: Path) -> bool:
    """A library's file, the system's or a cache's. No place that holds the study counts as such."""
    home = Path(os.path.expanduser("~")).resolve()  # noqa: PTH111 (it does not raise)
    named = [*SYSTEM, sys.prefix, sys.base_prefix, *map(os.environ.get, CACHE_VARIABLES)]
    places = {Path(name).resolve() for name in named if name} | {home / "Library" / "Caches"}
    if any(map(path.is_relative_to, WITHIN_SYSTEM)):
        places -= set(map(Path, SYSTEM))
    return is_installed(path) or any(
        above in places
        or (above.parent == home and above.name.startswith("."))
        or any(fnmatchcase(above.name, pattern) for pattern in CACHES)
        for above in (path, *path.parents)
        if not study.is_relative_to(above)
    )

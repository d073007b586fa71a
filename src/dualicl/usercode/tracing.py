"""Sees which files, folders and environment variables a user's code reads while a job runs it."""

import ast
import inspect
import os
import pkgutil
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial, wraps
from itertools import takewhile
from pathlib import Path
from types import FrameType, SimpleNamespace
from typing import Any, Literal

from dualicl import store
from dualicl.usercode import libraries
from dualicl.usercode.code import UserCode, now_running
from dualicl.usercode.files import Stamp
from dualicl.usercode.imports import is_installed
from dualicl.usercode.libraries import is_among
from dualicl.usercode.reads import Read, Trace, anchors_of, matches, variable_digest

#: Never inputs.
DEVICES = re.compile(r"/(proc|sys|dev(?!/shm))(/|$)")
#: What libraries read here for their own ends is no input: the system's files, and caches.
SYSTEM = ("/etc", "/usr", "/lib", "/System", "/Library")
CACHE_VARIABLES = (
    *("XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE", "MPLCONFIGDIR"),
    *("TORCH_HOME", "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR"),
)
CACHES = re.compile(r"\.cache|\..*_cache|__pycache__|torchinductor_.*|\.git|.*\.egg-info")
#: These read only what their caller names.
LOADERS = ("numpy.lib", "numpy._core", "torch.serialization")
#: A shell, Snakemake or a scheduler sets these anew for each job, so planning sees other values.
PER_JOB = re.compile(
    r"(SLURM|SRUN|SBATCH|PBS|PMIX?|OMPI|SNAKEMAKE|DUALICL|PYTHON).*|.*_(THREADS|VISIBLE_DEVICES)"
    r"|TE?MP(DIR)?|HOSTNAME|ENVIRONMENT|(OLD)?PWD|SHLVL|PATH|LC_CTYPE|_"
)


class Tracer:
    """Each `on_` method hears of one kind of event, and is given the frame that caused it."""

    def __init__(
        self, codes: Sequence[UserCode], job: Path, is_in_key: Callable[[Path], bool]
    ) -> None:
        self.is_in_key, self.anchors = is_in_key, anchors_of(codes)
        self.ours = (job.absolute(), job.absolute().parent.parent / store.LOCKS.name)
        self.started, self.environment = time.time(), dict(os.environ)
        #: By kind, absolute path and pattern.
        self.reads: dict[tuple[str, Path, str], Read] = {}
        self.stamps: dict[Path, Stamp | None] = {}
        self.variables: dict[str, str | None] = {}
        #: What the code wrote; of that, what it had looked for first; and what it may write.
        self.written, self.missed, self.writable = set[Path](), set[Path](), set[Path]()
        #: The names that it takes from other modules, and other ways in which it reads unseen.
        self.names: dict[str, set[UserCode]] = {}
        self.unseen: set[tuple[UserCode, str]] = set()
        self.codes, self.environment_copies = codes, set[tuple[object, int]]()
        self.lock, self.is_busy = threading.RLock(), False

    @contextmanager
    def listening(self) -> Iterator[None]:
        _install_hooks()
        _listening.append(self)
        try:
            yield
        finally:
            _listening.remove(self)

    def trace(self) -> Trace:
        reasons = {f"{code} {what}" for code, what in self._unseen() if not code.declared}
        reads = [
            read._replace(state=read.state_at(path)) if kind == "cache" else read
            for (kind, path, _), read in list(self.reads.items())
        ]
        return Trace(
            reads=reads,
            variables=self.variables,
            unseen=sorted(reasons),
            started=self.started,
            anchors=self.anchors,
        )

    def _unseen(self) -> set[tuple[UserCode, str]]:
        return self.unseen | {
            (code, f"uses {name.partition('.')[0]} in a way whose reads cannot be seen")
            for name, codes in self.names.items()
            if libraries.is_opaque(name)
            for code in codes
        }

    def first_change(self) -> Path | None:
        """Of what was read. Changes that the code may have made itself are noted as its writes."""
        is_opaque = bool(self._unseen())
        for (kind, path, _), read in list(self.reads.items()):
            is_new = kind == "file" and self._is_new(path)
            if is_opaque and (is_new or (read.state is None and path.exists())):
                self._forget(path)  # as a subprocess makes it
            elif kind == "file" and _stamp(path) != self.stamps[path]:
                if not (is_new or path in self.writable):
                    return path
                self._note_rewrite(path)
                self._forget(path)
            elif kind in ("exists", "glob") and (now := read.state_at(path)) != read.state:
                if not any(file.is_relative_to(path) for file in self.written):
                    return path
                self.reads[kind, path, read.pattern] = read._replace(state=now)
        return None

    def _is_new(self, path: Path) -> bool:
        stamp = self.stamps[path]
        return stamp is not None and stamp.changed / 1e9 > self.started

    def _note(
        self, kind: Literal["file", "exists", "glob"], given: Any, named: bool, pattern: str = ""
    ) -> None:
        """`named` says that the user's code chose the path, and no library."""
        path = _absolute(given)
        if (kind, path, pattern) in self.reads or is_installed(path) or DEVICES.match(str(path)):
            return
        if any(map(path.is_relative_to, self.ours)) or not (named or self._is_users(path)):
            return
        is_relative = not Path(os.fsdecode(given)).is_absolute() and Path.cwd() == self.anchors[""]
        read = Read(kind, Path(os.path.relpath(path)) if is_relative else path, pattern)
        if path in self.written:
            if kind == "file" and path in self.missed:
                self.reads["cache", path, ""] = read._replace(kind="cache")
        elif kind == "glob" or not (path.is_file() and self.is_in_key(path)):
            if kind == "file":
                self.stamps[path] = _stamp(path)  # before the digest, so no edit slips in between
            self.reads[kind, path, pattern] = read._replace(state=read.state_at(path))

    def _note_write(self, given: Any) -> None:
        path = _absolute(given)
        if ("file", path, "") in self.reads and not self._is_new(path):
            self._note_rewrite(path)
        self._forget(path)

    def _note_rewrite(self, path: Path) -> None:
        if self.stamps[path]:  # what it read is gone, so no later run can be told from this one
            codes = [self._running()] if now_running else self.codes
            self.unseen |= {(code, f"rewrites {path.name} after reading it") for code in codes}

    def _forget(self, path: Path) -> None:
        self.written.add(path)
        for kind in ("file", "exists"):
            if (read := self.reads.pop((kind, path, ""), None)) and read.state is None:
                self.missed.add(path)

    def _running(self) -> UserCode:
        """One of the study's, though it may itself have loaded other code."""
        return next((code for code in reversed(now_running) if code in self.codes), self.codes[0])

    def _is_users(self, path: Path) -> bool:
        return _is_users(path, tuple(self.anchors.values()))

    def _is_users_frame(self, frame: FrameType) -> bool:
        file = frame.f_code.co_filename
        return not file.startswith("<") and self._is_users(Path(file))

    def _is_asked_by_user(self, frame: FrameType, unless: Sequence[str] = ()) -> bool:
        """Directly, or through those parts of the standard library that are not in `unless`."""
        for each in _stack(frame):
            if self._is_users_frame(each):
                return True
            module = _module(each)
            is_standard = module.partition(".")[0] in sys.stdlib_module_names
            is_generated = each.f_code.co_filename == "<string>"
            if not (is_standard or is_generated or is_among(module, (*LOADERS, __name__))):
                return False
            if is_among(module, unless):
                return False
        return False

    def on_open(self, frame: FrameType, path: Any, _: Any, flags: int) -> None:
        if flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
            self._note_write(path)
        elif not is_installed(_absolute(path)):
            self._note("file", path, self._is_asked_by_user(frame))
            if flags & os.O_RDWR:
                self.writable.add(_absolute(path))

    def on_database(self, frame: FrameType, name: Any) -> None:
        self.on_open(frame, re.sub(r"^file:([^?]*).*", r"\1", os.fsdecode(name)), None, os.O_RDWR)

    def on_remove(self, frame: FrameType, path: Any, *_: Any) -> None:
        self._note_write(path)

    def on_rename(self, frame: FrameType, source: Any, target: Any, *_: Any) -> None:
        self._note_write(source)
        self._note_write(target)

    def on_mkdir(self, frame: FrameType, path: Any, *_: Any) -> None:
        if not _absolute(path).exists():
            self._note_write(path)

    def on_stat(self, frame: FrameType, path: Any, *_: Any, **__: Any) -> None:
        if self._is_asked_by_user(frame, unless=("importlib", "glob", "linecache", "inspect")):
            self._note("exists", path, True)

    def on_list(self, frame: FrameType, path: Any) -> None:
        callers = takewhile(lambda each: not self._is_users_frame(each), _stack(frame))
        is_glob = any(each.f_code.co_name in ("glob", "rglob") for each in callers)
        if not is_glob and self._is_asked_by_user(frame, unless=("importlib", "glob")):
            self._note("glob", path or ".", True, "*")

    def on_glob(
        self, frame: FrameType, pattern: Any, _: Any = None, root: Any = None, *__: Any
    ) -> None:
        if self._is_asked_by_user(frame):
            folder, rest = _split(os.fsdecode(pattern))
            self._note("glob" if rest else "exists", Path(root or "", folder), True, rest)

    def on_path_glob(self, frame: FrameType, root: Path, pattern: Any, start: str = "") -> None:
        self.on_glob(frame, f"{start}{pattern}", root=root)

    def on_failed_import(self, frame: FrameType, name: str, folders: Any, *_: Any) -> None:
        if self._is_asked_by_user(frame):
            for stem in (Path(folder, name.rpartition(".")[2]) for folder in folders or sys.path):
                for file in (f"{stem}.py", stem / "__init__.py"):
                    self._note("exists", file, False)

    def on_compile(self, frame: FrameType, source: Any, file: Any) -> None:
        is_text = str(file).startswith("<")  # given to `exec`
        if not (self._is_users_frame(frame) if is_text else self._is_users(_absolute(file))):
            return
        for name in libraries.names_used(ast.parse(source)):
            if not _wrap_file_function(name):
                self.names.setdefault(name, set()).add(self._running())

    def on_fork(self, frame: FrameType) -> None:
        self.unseen.add((self._running(), "starts processes whose reads cannot be seen"))

    def on_file_function(self, frame: FrameType, *given: Any, writes: bool, **named: Any) -> None:
        by_name = (v for k, v in named.items() if re.search("source|path|file|name|where|^f$", k))
        arguments = (a if isinstance(a, list | tuple) else [a] for a in (*given[:2], *by_name))
        paths = next((a for a in arguments if a and isinstance(a[0], str | os.PathLike)), ())
        mode = str(named.get("mode", given[2] if given[2:] else ""))  # h5py's, after self and name
        for path in map(os.path.expanduser, paths):
            if "://" in path:
                self.unseen.add((self._running(), "reads from an address"))
            elif writes or mode in ("w", "w-", "x"):
                self._note_write(path)
            else:
                folder, pattern = (Path(path), "**/*") if Path(path).is_dir() else _split(path)
                if pattern and not Path(path).is_file():
                    self._note("glob", folder, True, pattern)
                    files = [folder / name for name in matches(folder, pattern)]
                else:
                    files = [Path(path)]
                for file in files:
                    self._note("file", file, True)
                if mode in ("a", "r+"):
                    self.writable.add(_absolute(path))

    def on_variable(self, frame: FrameType, _: Any, key: Any) -> None:
        name, caller = os.fsdecode(key), _past_environ(frame)
        is_copied = (caller.f_code, caller.f_lasti) in self.environment_copies
        if self._is_users_frame(caller) and not is_copied and not PER_JOB.fullmatch(name):
            # As the job found it, which is what planning sees: the code may have set it since.
            self.variables[name] = variable_digest(self.environment.get(name))

    def on_all_variables(self, frame: FrameType, _: Any) -> None:
        if self._is_users_frame(caller := _past_environ(frame)):
            self.environment_copies.add((caller.f_code, caller.f_lasti))
            self.unseen.add((self._running(), "reads the whole environment"))


_listening: list[Tracer] = []
AUDITED: dict[str, Callable[..., None]] = {
    "open": Tracer.on_open,
    "sqlite3.connect": Tracer.on_database,
    "os.remove": Tracer.on_remove,
    "os.rmdir": Tracer.on_remove,
    "os.rename": Tracer.on_rename,
    "os.mkdir": Tracer.on_mkdir,
    "os.listdir": Tracer.on_list,
    "os.scandir": Tracer.on_list,
    "glob.glob/2": Tracer.on_glob,
    "pathlib.Path.glob": Tracer.on_path_glob,
    "pathlib.Path.rglob": partial(Tracer.on_path_glob, start="**/"),
    "compile": Tracer.on_compile,
    "os.fork": Tracer.on_fork,
}


def _tell(handler: Callable[..., None], /, *arguments: Any, **keywords: Any) -> None:
    if not (now_running and _listening):
        return
    tracer = _listening[-1]
    with tracer.lock:
        if tracer.is_busy:  # the tracer's own reads
            return
        tracer.is_busy = True
        # A descriptor, or no path at all. If that is an error, the call itself will raise it.
        with suppress(OSError, TypeError, ValueError, SyntaxError):
            try:
                handler(tracer, sys._getframe(2), *arguments, **keywords)
            finally:
                tracer.is_busy = False


def _wrap(owner: Any, name: str, handler: Callable[..., None]) -> None:
    usual = getattr(owner, name)

    @wraps(usual, updated=())
    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        _tell(handler, *arguments, **keywords)
        return usual(*arguments, **keywords)

    setattr(owner, name, wrapper)


@cache
def _install_hooks() -> None:
    """Once, as an audit hook cannot be removed. They are idle outside a user's code."""
    sys.addaudithook(
        lambda event, arguments: _tell(AUDITED[event], *arguments) if event in AUDITED else None
    )
    _wrap(type(os.environ), "__getitem__", Tracer.on_variable)
    _wrap(type(os.environ), "__iter__", Tracer.on_all_variables)
    abilities = (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks)
    of_stat = [functions for functions in abilities if os.stat in functions]
    _wrap(os, "stat", Tracer.on_stat)
    for functions in of_stat:  # shutil looks it up there
        functions.add(os.stat)
    # Python asks this last finder only for a module that no other has found.
    sys.meta_path.append(SimpleNamespace(find_spec=lambda *a: _tell(Tracer.on_failed_import, *a)))


@cache
def _wrap_file_function(name: str) -> bool:
    """Whether `name` is one of the readers or writers, and now reports its path."""
    writes = is_among(name, libraries.WRITERS)
    if is_among(name, libraries.OPAQUE) or not (writes or is_among(name, libraries.READERS)):
        return False
    module, _, attribute = name.rpartition(".")
    try:
        owner = pkgutil.resolve_name(module)
        found = getattr(owner, attribute)
        if inspect.isclass(found) and inspect.isfunction(found.__init__):  # it stays a class
            owner, attribute = found, "__init__"
        _wrap(owner, attribute, partial(Tracer.on_file_function, writes=writes))
    except (ImportError, AttributeError, TypeError):
        return False
    return True


@cache
def _is_users(path: Path, anchors: tuple[Path, ...]) -> bool:
    """No library's file, the system's or a cache's, unless that place holds the study too."""
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 (it does not raise)
    named = [*SYSTEM, sys.prefix, sys.base_prefix, *map(os.environ.get, CACHE_VARIABLES)]
    places = {Path(name) for name in named if name} | {home / "Library" / "Caches"}
    return not is_installed(path) and not any(
        above in places
        or (above.parent == home and above.name.startswith("."))
        or CACHES.fullmatch(above.name)
        for above in (path, *path.parents)
        if not any(anchor.is_relative_to(above) for anchor in anchors)
    )


def _stack(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _past_environ(frame: FrameType) -> FrameType:
    """The frame that asked `os.environ`, perhaps through `os.getenv` or `expandvars`."""
    passed = ("os", "posixpath", "collections.abc", "_collections_abc", __name__)
    return next((each for each in _stack(frame) if _module(each) not in passed), frame)


def _absolute(given: Any) -> Path:
    """Through no link but those that a ``..`` follows, so that a link may be repointed."""
    parts = Path(os.fsdecode(given)).absolute().parts
    end = max((n for n, part in enumerate(parts) if part == ".."), default=0) + 1
    return Path(os.path.realpath(Path(*parts[:end])), *parts[end:])


def _split(pattern: str) -> tuple[Path, str]:
    """The folder in which a glob begins, and the rest of it."""
    parts = Path(pattern).parts
    plain = list(takewhile(lambda part: not re.search(r"[*?[]", part), parts))
    return Path(*plain), "/".join(parts[len(plain) :])


def _stamp(path: Path) -> Stamp | None:
    return Stamp.of(path.stat()) if os.path.isfile(path) else None  # noqa: PTH113 (never raises)

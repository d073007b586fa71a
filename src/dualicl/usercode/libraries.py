"""Which libraries read files where Python's audit hooks see it, and which of them a file uses."""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from dualicl.usercode.imports import is_installed

#: Like the standard library, these open files through Python, but for the names below.
TRANSPARENT = (
    *("numpy", "scipy", "torch", "sklearn", "pandas", "polars", "h5py", "dualicl", "einops"),
    *("matplotlib", "PIL", "pydantic", "tqdm", "typing_extensions", "yaml"),
    *("pyarrow.array", "pyarrow.table", "pyarrow.Table", "pyarrow.compute"),
)
#: Compiled code opens the path that these are given, so they are wrapped.
READERS = (
    *("pyarrow.*.read_*", "pyarrow.*.open_*", "pyarrow.dataset.dataset", "pyarrow.memory_map"),
    *("pyarrow.parquet.ParquetFile", "pyarrow.parquet.ParquetDataset", "h5py.File"),
    *("safetensors.safe_open", "safetensors.*.load_*", "torch.jit.load", "torch.from_file"),
    *("pandas.read_*", "polars.read_*", "polars.scan_*", "sklearn.datasets.load_files"),
)
WRITERS = ("torch.save", "torch.jit.save", "safetensors.*.save_*", "pyarrow.*.write_*")
#: Other processes, other machines and compiled code, which may read anything.
OPAQUE = (
    *("subprocess", "multiprocessing", "concurrent.futures.Process*", "asyncio.*subprocess*"),
    *("os.system", "os.popen", "os.exec*", "os.*spawn*", "torch.multiprocessing"),
    *("socket", "http", "ftplib", "xmlrpc", "urllib.request", "torch.hub"),
    *("ctypes", "numpy.ctypeslib", "torch.utils.cpp_extension", "torch.*.load_library"),
    *("dbm", "shelve", "pandas.HDFStore", "*.read_sql*", "*.read_database*", "polars.sql"),
    *("torch.*Storage.from_file", "dualicl.load_model", "dualicl.load_results"),
    *("dualicl.load_prompts", "dualicl.load_figure", "dualicl.exponent", "dualicl.train"),
)
IMPORTERS = ("import_module", "__import__")


def is_among(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(f"{name}.", f"{pattern}.*") for pattern in patterns)


def is_opaque(name: str) -> bool:
    """Of a name that is not wrapped. It is asked afterwards, when its library has been imported."""
    package = name.partition(".")[0]
    if (module := sys.modules.get(package)) is None:  # the user's own, or never reached
        return False
    if is_among(name, (*OPAQUE, *READERS)):
        return True
    if package in sys.stdlib_module_names or is_among(name, TRANSPARENT):
        return False
    file = getattr(module, "__file__", None)
    paths = map(Path, [file] if file else getattr(module, "__path__", []))
    return any(is_installed(path) or path.suffix == ".so" for path in paths)


def names_used(tree: ast.AST) -> set[str]:
    """The full names, such as ``pyarrow.parquet.read_table``, of all that it takes from imports."""
    aliases, names = defaultdict[str, set[str]](set), set[str]()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                bound = alias.asname or alias.name.partition(".")[0]
                aliases[bound].add(alias.name if alias.asname else bound)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            for alias in node.names:
                aliases[alias.asname or alias.name].add(f"{node.module}.{alias.name}")
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(IMPORTERS):
            names |= {str(arg.value) for arg in node.args[:1] if isinstance(arg, ast.Constant)}
    inner = {node.value for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    ends = (n for n in ast.walk(tree) if isinstance(n, ast.Name | ast.Attribute) and n not in inner)
    # In `a.b().c`, the chain is `a.b`.
    texts = [text for text in map(ast.unparse, ends) if text.replace(".", "").isidentifier()]
    chains = {text.partition(".") for text in texts}
    for bound, full_names in aliases.items():
        # One that is not used here may be imported from here.
        endings = {dot + rest for first, dot, rest in chains if first == bound} or {""}
        names |= {name + ending for name in full_names for ending in endings}
    return names

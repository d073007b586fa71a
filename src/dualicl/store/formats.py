"""The version tags of stored files, such as ``curves/1``."""

from pathlib import Path


def check_format(found: object, expected: str, path: Path) -> None:
    """Refuse a file of another sort, or of a later version than this release can read."""
    name, version = expected.split("/")
    found_name, _, found_version = str(found).partition("/")
    if found_name != name or not found_version.isdigit():
        raise ValueError(f"{path} is not a dualicl {name} file")
    if int(found_version) > int(version):
        raise ValueError(
            f"{path} has format {found}, and this release reads up to {expected}: upgrade dualicl"
        )

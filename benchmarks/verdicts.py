"""Prints a measurement beside its target, and remembers a miss for the exit status."""

import math

_missed: list[str] = []


def report(name: str, value: float, at_least: float = -math.inf, at_most: float = math.inf) -> None:
    met = at_least <= value <= at_most
    limits = (("at least", at_least), ("at most", at_most))
    target = ", ".join(f"{word} {limit:g}" for word, limit in limits if math.isfinite(limit)) + " "
    print(
        f"  {name:<36}{value:>10.4g}   target: {target:<16}{'met' if met else 'MISSED'}", flush=True
    )
    if not met:
        _missed.append(name)


def finish() -> None:
    if _missed:
        raise SystemExit(f"Missed: {', '.join(_missed)}")

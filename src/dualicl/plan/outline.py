"""What the report knows of an experiment before it runs: its settings, and where claims go."""

import re
from typing import Any

from dualicl.claims.base import Claim
from dualicl.core.spec import Spec, keyed, plain
from dualicl.figures.base import Figure
from dualicl.plan.experiment import Experiment
from dualicl.plan.point import Point
from dualicl.results.selection import distinct, show

MAX_SHOWN_CHARACTERS = 200
#: Not in a cache key, since they choose jobs rather than change them, but settings all the same.
ALSO_SHOWN = ("target_group", "seeds")
SHOWN_IF_SET = ("decimals", "template")


def outline(experiment: Experiment) -> dict[str, Any]:
    """Lists, since their order matters. No job reads them, so rewording reruns nothing."""
    return {
        "title": experiment.title,
        "description": experiment.description,
        "settings": list(_settings(experiment).items()),
        "figures": [
            {"name": name, "caption": figure.caption.strip(), "source": figure.source}
            for name, figure in experiment.figures.items()
        ],
        "claims": [
            {
                "name": name,
                "about": claim.about or ("models" if _reads_a_model(claim, experiment) else "own"),
                "figure": claim.figure or _nearest_figure(claim, experiment.figures),
            }
            for name, claim in experiment.claims.items()
        ],
    }


def _reads_a_model(claim: Claim, experiment: Experiment) -> bool:
    return any(point.is_model(name) for point in experiment.points for name in claim.series())


def _nearest_figure(claim: Claim, figures: dict[str, Figure]) -> str | None:
    """Of those that show its metrics, one with the claim's source, or else with the most."""
    named = {q.of for part in claim.parts() for q in part.quantities().values() if q.of}
    numbers = set(re.findall(r"Figures? (\w+)", claim.source))

    def nearness(figure: Figure) -> tuple[bool, bool, int]:
        shown = sum(figure.shows(*of.rpartition(".")[::2]) for of in named)
        is_cited = bool(numbers & set(re.findall(r"Figures? (\w+)", figure.source)))
        meets = all(set(v) & set(claim.where.get(key, v)) for key, v in figure.where.items())
        return (bool(shown) or is_cited) and meets, is_cited, shown

    best = max(figures, key=lambda name: nearness(figures[name]), default=None)
    return best if best and nearness(figures[best])[0] else None


def _settings(experiment: Experiment) -> dict[str, str]:
    """Part of the experiment -> its validated parameters, defaults included."""
    by_part: dict[str, list[dict[str, Any]]] = {}
    for point in experiment.points:
        predictors = {f"Predictor {name}": spec for name, spec in point.predictors.items()}
        for part, spec in {"World": point.world, "Prompts": point.prompts, **predictors}.items():
            by_part.setdefault(part, []).append(_parameters(spec, point))
    lines = {part: _common(variants) for part, variants in by_part.items()}
    labels = [point.labels for point in experiment.points]
    sweep = (f"{key} = {', '.join(map(show, distinct(labels, key)))}" for key in experiment.swept)
    return lines | ({"Sweep": "; ".join(sweep)} if experiment.swept else {})


def _parameters(spec: Spec, point: Point) -> dict[str, Any]:
    values = keyed(spec)
    values |= {key: plain(getattr(spec, key)) for key in ALSO_SHOWN if getattr(spec, key, None)}
    if spec.kind == "linear_mixture":  # type: ignore[attr-defined]
        # Groups and spreads can each be given in two ways, and the other is left empty.
        values = {key: value for key, value in values.items() if value not in (None, [])}
    values = {key: v for key, v in values.items() if v is not None or key not in SHOWN_IF_SET}
    if getattr(spec, "world", None) == point.world:
        del values["world"]
    return values


def _common(variants: list[dict[str, Any]]) -> str:
    keys = dict.fromkeys(key for variant in variants for key in variant)
    first = variants[0]
    return "; ".join(
        f"{key} = {_text(first[key])}"
        if all(key in variant and variant[key] == first.get(key) for variant in variants)
        else f"{key} varies"
        for key in keys
    )


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_text(item)}" for key, item in value.items()) + "}"
    if not isinstance(value, list):
        return show(value)
    text = "[" + ", ".join(map(_text, value)) + "]"
    return text if len(text) <= MAX_SHOWN_CHARACTERS else f"{len(value)} entries"

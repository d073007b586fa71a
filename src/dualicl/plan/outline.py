"""What the report knows of an experiment before it runs, such as which claim goes where."""

import re
from typing import Any

from dualicl.claims.base import Claim
from dualicl.figures.base import Figure
from dualicl.plan.experiment import Experiment
from dualicl.plan.summary import settings


def outline(experiment: Experiment) -> dict[str, Any]:
    """Lists, since their order matters. No job reads them, so rewording reruns nothing."""
    return {
        "title": experiment.title,
        "description": experiment.description,
        "settings": list(settings(experiment).items()),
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

"""What a study found, in sentences that are computed from its verdicts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dualicl.core.records import Row
from dualicl.core.spec import Spec
from dualicl.results.phrases import capitalised, some_of

#: Outcome -> its name, and what one claim and several claims do.
OUTCOMES = {
    "holds": ("holds", "holds", "hold"),
    "fails": ("fails", "fails", "fail"),
    "misprinted": ("fails as printed", "fails as printed", "fail as printed"),
    "inconclusive": ("inconclusive", "is inconclusive", "are inconclusive"),
    "not_applicable": ("not applicable", "does not apply", "do not apply"),
}


class ReportOptions(Spec):
    """The report's first screen, and its list of terms."""

    #: The figure on the first screen, as ``experiment/figure``. By default, the first.
    figure: str | None = None
    #: What the findings call the source of the claims that are ``about: paper``.
    paper: str = "the paper"
    #: What they call the networks and language models.
    models: str = "the models"
    #: Term: its definition. They join the built-in ones.
    terms: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)


class Summary(NamedTuple):
    """Of the claims that have one `about`."""

    sort: str
    lead: str
    detail: str


def outcome(claim: Row) -> str:
    """Its verdict, unless it is a suspected misprint, which is meant to fail."""
    is_confirmed = (claim["about"], claim["verdict"]) == ("misprint", "fails")
    return "misprinted" if is_confirmed else claim["verdict"]


def scoped(verdict: str, claim: Row) -> str:
    """Such as "holds for these weights". Tables before claims/3 have no scope."""
    return f"{verdict} for {claim['scope']}" if claim.get("scope") else verdict


def headings(names: Mapping[str, str]) -> dict[str, str]:
    """`about` -> its heading, in the order of the page. `names` has those of `ReportOptions`."""
    return {
        "paper": f"What {names['paper']} claims",
        "misprint": "Suspected misprints",
        "correction": "Corrections",
        "models": f"What {names['models']} do",
        "own": "This study's own claims",
    }


def tally(claims: Sequence[Row], noun: str = "claim") -> str:
    """Such as "of 5 claims, 4 hold and 1 fails"."""
    counts = Counter(map(outcome, claims))
    parts = [
        (counts[key], words[1 + (counts[key] > 1)])
        for key, words in OUTCOMES.items()
        if counts[key]
    ]
    if len(parts) == 1:
        start = {1: f"the one {noun}", 2: f"both {noun}s"}.get(len(claims))
        return f"{start or f'all {len(claims)} {noun}s'} {parts[0][1]}"
    *first, last = (f"{count} {verb}" for count, verb in parts)
    return f"of {len(claims)} {noun}s, {', '.join(first)} and {last}"


def summarise(
    claims: Sequence[Row], names: Mapping[str, str], covered: int = 1, total: int = 1
) -> list[Summary]:
    """The claims are those of `covered` among the study's `total` experiments."""
    found: list[Summary] = []
    has_misprints = any(outcome(claim) == "misprinted" for claim in claims)
    for about in headings(names):
        if not (own := [claim for claim in claims if claim["about"] == about]):
            continue
        lead = _lead(about, Counter(map(outcome, own)), names, has_misprints)
        if covered < total and about != "own" and not found:
            lead = f"judging by {covered} of {total} experiments, {lead}"
        if about in ("paper", "misprint", "correction"):
            lead += _failed_sources(own)
        detail = tally(own, "suspected misprint" if about == "misprint" else "claim")
        if exploratory := sum(bool(claim["exploratory"]) for claim in own):
            detail += f" ({exploratory} written or changed after the numbers were seen)"
        if given := sum(bool(claim.get("scope")) for claim in own):
            some = f"{given} of the verdicts" if given < len(own) else "each verdict"
            verb = "are" if 1 < given < len(own) else "is"
            detail += f". {capitalised(some)} {verb} only about the weights that were tested"
        found.append(Summary(about, capitalised(lead), f"{capitalised(detail)}."))
    return found


def _failed_sources(claims: Sequence[Row]) -> str:
    """Names what fails, so that a count of successes cannot hide a false theorem."""
    failed = [claim for claim in claims if claim["verdict"] == "fails"]
    sources = list(dict.fromkeys(claim.get("source", "").rstrip(".") for claim in failed))
    return f" What fails: {some_of(sources, '; ')}." if sources and all(sources) else ""


def _lead(about: str, counts: Counter[str], names: Mapping[str, str], has_misprints: bool) -> str:
    held, failed, undecided = counts["holds"], counts["fails"], counts["inconclusive"]
    if about == "own":
        return "this study's own claims."
    if about == "misprint":
        return "some statements are misprinted." if has_misprints else "no misprint is confirmed."
    subject = "the corrections" if about == "correction" else names[about]
    if not held and not failed:
        return f"nothing is decided about {subject}."
    if about == "paper":
        if failed:
            return f"{subject} holds in part." if held else f"{subject} does not hold here."
        lead = f"nothing here contradicts {subject}" if undecided else f"{subject} holds"
        return f"{lead}, apart from its misprints." if has_misprints else f"{lead}."
    end = ", as far as is decided." if undecided else "."
    if about == "correction":
        return "not every correction holds." if failed else f"{subject} hold{end}"
    if failed:
        is_most = held > failed + undecided
        return f"{subject} mostly do what is claimed." if is_most else f"{subject} fall short."
    return f"{subject} do what is claimed{end}"

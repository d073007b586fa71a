"""What a study found, in sentences that are computed from its verdicts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dualicl.core.records import Row
from dualicl.results.phrases import capitalised

#: Outcome -> its name, and what one claim and several claims do.
OUTCOMES = {
    "holds": ("holds", "holds", "hold"),
    "fails": ("fails", "fails", "fail"),
    "misprinted": ("fails as printed", "fails as printed", "fail as printed"),
    "inconclusive": ("inconclusive", "is inconclusive", "are inconclusive"),
    "not_applicable": ("not applicable", "does not apply", "do not apply"),
}


class Summary(NamedTuple):
    """Of the claims of one sort."""

    sort: str
    lead: str
    detail: str


def outcome(claim: Row) -> str:
    """Its verdict, unless it is a suspected misprint, which is meant to fail."""
    is_confirmed = (claim["about"], claim["verdict"]) == ("misprint", "fails")
    return "misprinted" if is_confirmed else claim["verdict"]


def sort_of(claim: Row) -> str:
    return "misprint" if claim["about"] == "correction" else claim["about"]


def headings(names: Mapping[str, str]) -> dict[str, str]:
    """Sort -> its heading, in the order of the page. `names` has those of `ReportOptions`."""
    return {
        "paper": f"What {names['paper']} claims",
        "misprint": "Misprints and their corrections",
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
    found, scope = (
        list[Summary](),
        f"judging by {covered} of {total} experiments, " * (covered < total),
    )
    for sort in headings(names):
        if own := [claim for claim in claims if sort_of(claim) == sort]:
            lead = _lead(sort, Counter(map(outcome, own)), names)
            nouns = {"misprint": "suspected misprint", "correction": "correction"}
            parts = [
                tally(part, nouns.get(about, "claim"))
                for about in dict.fromkeys([sort, *(claim["about"] for claim in own)])
                if (part := [claim for claim in own if claim["about"] == about])
            ]
            detail = ". ".join(map(capitalised, parts))
            if tentative := sum(bool(claim["exploratory"]) for claim in own):
                detail += f" ({tentative} written after the numbers were seen)"
            found.append(
                Summary(
                    sort, capitalised(scope * (sort != "own" and not found) + lead), f"{detail}."
                )
            )
    return found


def _lead(sort: str, counts: Counter[str], names: Mapping[str, str]) -> str:
    held, failed, undecided = counts["holds"], counts["fails"], counts["inconclusive"]
    paper, models = names["paper"], names["models"]
    if sort == "misprint":
        return (
            "some printed statements need a correction."
            if counts["misprinted"]
            else "no misprint is confirmed."
        )
    if sort == "own":
        return "this study's own claims."
    if not held and not failed:
        return f"nothing is decided about {names[sort]}."
    if sort == "paper":
        if failed:
            return f"{paper} holds in part." if held else f"{paper} does not hold here."
        return f"nothing here contradicts {paper}." if undecided else f"{paper} holds."
    if failed:
        is_most = held > failed + undecided
        return f"{models} mostly do what is claimed." if is_most else f"{models} fall short."
    return f"{models} do what is claimed{', as far as is decided' * bool(undecided)}."

"""How metrics and swept keys are written on a figure."""

import re
from collections.abc import Mapping
from typing import Any

from dualicl.results.markup import rewritten
from dualicl.results.rounding import superscript
from dualicl.results.selection import MODEL_KEYS, Results, show

#: Pandoc's rule, by which "$5 to $6" is no formula.
_DOLLARS = re.compile(r"(?<!\\)\$(?=\S)([^$]+)(?<![\s\\])\$(?!\d)")
K_LABEL = "Examples $k$"
#: Stem -> what its axis says, and how a legend names the metric with its number.
METRICS = {
    "risk": ("Risk", ""),
    "retrieval_risk": ("Retrieval risk", ""),
    "error_rate": ("Error rate", ""),
    "log_loss": ("Log loss (nats)", ""),
    "kl_to_bayes": ("KL from Bayes (nats)", ""),
    "kl_risk": ("KL from the chain (nats)", ""),
    "retrieval_kl_risk": ("KL from the target group (nats)", ""),
    "coverage": ("Coverage", "{}%"),
    "prior_unexplained": ("Share unexplained", ""),
    "prior_groups": ("Implied groups", ""),
    "prior_w_distance": ("Largest error of a centre of $w$", ""),
    "prior_distance": ("Distance from the true prior", ""),
    "prior_discount": ("Discount on old symbols", ""),
    "right_probability": ("Probability of the right answer", ""),
    "probability_gain": ("Probability gain", ""),
    "retrieval_probability": ("Probability of the pretrained answer", ""),
    "weight": ("Weight $p_m$", "Group {}"),
    "w_distance": (r"$\|\hat w - w^*\|$", "Group {}"),
    "w_mean": ("Posterior mean of $w$", "Coordinate {}"),
    "mu_distance": (r"$\|\hat\mu_m - \mu^*\|$", "Group {}"),
    "input_log_odds": (r"$\Psi_\mu(\alpha, m)$", "Group {}"),
    "label_log_odds": (r"$\Psi_w(\alpha, m)$", "Group {}"),
    "gram_eigenvalue": (r"$\lambda_j(\delta_w G / k)$", "$j$ = {}"),
    "precision_eigenvalue": (r"$\lambda_j(I + \delta_w G)$", "$j$ = {}"),
    "implied_w": ("Implied $w$", "Coordinate {}"),
    "implied_w_distance": (r"$\|$implied $w - w^*\|$", ""),
    "retrieval_share": ("Share of re-weighting", ""),
    "reweighting_effect": ("Retrieval (re-weighting)", ""),
    "shifting_effect": ("Learning (shifting)", ""),
    "sim_aou": ("SimAOU", ""),
    "sim_aou_random": ("With a random update", ""),
    "sim_am": ("SimAM", ""),
    "sim_am_before": ("Before fine-tuning", ""),
    "kl_sum": ("KL sum (nats)", "Rival concept {}"),
    "log_ratio": ("Log-likelihood ratio per example", "Rival concept {}"),
    "normalised_risk": ("Normalised risk", ""),
    "scaled_query_gap": (r"Normalised gap to projected $w$ at $\lambda x$", r"$\lambda$ = {}"),
    "gradient_cosine_w": ("Cosine with $w$", ""),
    "gradient_cosine_projected_w": ("Cosine with projected $w$", ""),
}
SPELLINGS = {
    word.lower(): word
    for word in ("Bayes", "SPD", "MSPD", "ILWD", "SGD", "SVC", "3NN", "F1", "Rec2FTP", "ReLU")
}
SYMBOLS = {
    "delta": r"$\delta$",
    "d": "$d$",
    "sigma_mu": r"$\sigma_\mu$",
    "sigma_w": r"$\sigma_w$",
    "sigma_x": r"$\sigma_x$",
    "sigma_y": r"$\sigma_y$",
    "tau_x": r"$\tau_x$",
    "tau_y": r"$\tau_y$",
    "k": "$k$",
    "correct": "Share unflipped",
    "zipf": "Zipf exponent",
    "pool.size": "Pool size $M$",
}


def literal(text: str) -> str:
    """A user's name, safe from matplotlib's reading of dollar signs as mathematics."""
    return text.replace("$", r"\$")


def typeset(label: str) -> str:
    r"""A user's label, in which only what stands within \( \) is mathematics."""
    return rewritten(label, literal, "${}$".format)


def own_label(label: str) -> str:
    """An axis label from a study, where dollar signs around a formula mark mathematics too."""
    return typeset(_DOLLARS.sub(r"\\(\1\\)", label).replace(r"\$", "$"))


def series_label(tables: Results, name: str, *, note: bool = True) -> str:
    """The label of the style if it has one, or the series' title, with its `note` in brackets."""
    about = tables.series[name]
    if "label" in about:
        return typeset(about["label"])
    return literal(spelt(about["title"] if note else about["title"].partition(" (")[0]))


def _split(metric: str) -> tuple[str, str]:
    numbered = re.fullmatch(r"(.+)_(-?\d+(?:/\d+)?|\*|\[.+\])", metric)
    return (numbered[1], numbered[2]) if numbered and numbered[1] in METRICS else (metric, "")


def axis_label(metric: str) -> str:
    stem, number = _split(metric)
    if stem == "w_distance" and number:
        return r"$\|\hat w_m - w^*\|$"
    if stem in METRICS:
        return METRICS[stem][0]
    return literal(spelt(stem.replace("_", " ").capitalize()))


def spelt(text: str) -> str:
    """With names and abbreviations in their own capitals."""
    return re.sub(r"[^\W_]+", lambda word: SPELLINGS.get(word[0].lower(), word[0]), text)


def legend_label(metric: str) -> str:
    stem, number = _split(metric)
    return METRICS[stem][1].format(number) if number else axis_label(metric)


def key_label(key: str) -> str:
    root, _, name = key.partition(".")
    if name.startswith("blend."):
        return f"$c_{{{name.partition('.')[2]}}}$"
    return SYMBOLS.get(name if root != "predictors" else "", literal(name))


def _value_label(value: object) -> str:
    power = re.fullmatch(r"1e([-+]\d+)", show(value))
    return f"10{superscript(int(power[1]))}" if power else literal(show(value))


def point_label(point: Mapping[str, Any]) -> str:
    def label(key: str, value: Any) -> str:
        if key.endswith(MODEL_KEYS) and isinstance(value, str) and not value.startswith("{"):
            return literal(value.rstrip("/").rpartition("/")[2])
        if isinstance(value, str) and value.isidentifier() and len(point) == 1:
            return literal(spelt(value.replace("_", " ").capitalize()))
        return f"{key_label(key)} = {_value_label(value)}"

    return ", ".join(label(key, value) for key, value in point.items())

"""The key `report`: what a study says about its own page."""

from dualicl.core.spec import Spec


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

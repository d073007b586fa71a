"""The key `style`: how a finished figure looks. It imports matplotlib only to check a name."""

from collections.abc import Collection
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field

from dualicl.core.spec import BadKeyError, Number, Spec, suggest
from dualicl.results.markup import MATHEMATICS

#: matplotlib brings these along, each with the font of its mathematics.
FONTS = {
    "sans-serif": ("DejaVu Sans", "dejavusans"),
    "serif": ("STIXGeneral", "stix"),
    "monospace": ("DejaVu Sans Mono", "dejavusans"),
}
MAX_LABEL = 300


def _font(name: str) -> str:
    if name.lower() in FONTS:
        return name.lower()
    from matplotlib.font_manager import get_font_names

    installed = {font.lower(): font for font in get_font_names()}
    if name.lower() not in installed:
        raise ValueError(
            f"no such font is installed; {suggest(name, [*FONTS, *installed.values()])}"
        )
    return installed[name.lower()]


def _colour(given: Any) -> str:
    from matplotlib.colors import CSS4_COLORS, is_color_like, to_hex

    if given is None:
        raise ValueError('is empty; in YAML a # starts a comment, so write "#0072B2" in quotes')
    if not (isinstance(given, str) and is_color_like(given)):
        hint = suggest(given, CSS4_COLORS)
        hint = hint if hint.startswith("did") else 'write a name such as navy, or "#0072B2"'
        raise ValueError(f"{given!r} is not a colour; {hint}")
    return to_hex(given)


def _as_text(given: Any) -> Any:
    return str(given) if type(given) in (int, float) else given


def _drawable(label: str) -> str:
    for formula in MATHEMATICS.findall(label):
        from matplotlib.mathtext import MathTextParser

        try:
            MathTextParser("path").parse(f"${formula}$")
        except ValueError as error:
            cause = str(error).strip().splitlines()[-1].partition("  (at")[0]
            raise ValueError(f"matplotlib cannot typeset {formula!r}: {cause}") from None
    return label


Colours = dict[str, Annotated[str, BeforeValidator(_colour, json_schema_input_type=str)]]
Label = Annotated[
    str,
    Field(min_length=1, max_length=MAX_LABEL),
    BeforeValidator(_as_text),
    AfterValidator(_drawable),
]


class _Spellings(Spec):
    #: The same as `colours`.
    colors: Colours | None = None


class Style(Spec):
    """How figures look. A figure's own style adds to the study's."""

    shorthand = _Spellings

    #: Of the finished file, in inches. Panels wrap, and legends move below, to fit it.
    width: Annotated[Number, Field(ge=2, le=40)] | None = None
    #: In inches. By default, what the panels need.
    height: Annotated[Number, Field(ge=1, le=40)] | None = None
    #: `sans-serif`, `serif` (like Times), `monospace`, or the name of an installed font.
    font: Annotated[str, AfterValidator(_font)] = "sans-serif"
    #: Of the axis labels, in points. By default, 8, with no text under 7.
    font_size: Annotated[Number, Field(ge=4, le=24)] | None = None
    #: Series: its name in legends and titles.
    labels: dict[str, Label] = {}  # noqa: RUF012 (pydantic copies defaults)
    #: Series: its colour, as matplotlib names it.
    colours: Colours = {}  # noqa: RUF012

    @classmethod
    def expand(cls, values: dict[str, Any], short: _Spellings, context: Any) -> dict[str, Any]:
        if short.colors is not None and "colours" in values:
            raise BadKeyError("colors", "is the same key as colours; give one of them")
        return values if short.colors is None else values | {"colours": short.colors}

    def check_series(self, known: Collection[str]) -> None:
        for key in ("labels", "colours"):
            for name in sorted(getattr(self, key).keys() - set(known)):
                raise BadKeyError(
                    f"style.{key}", f"there is no series '{name}'; {suggest(name, known)}"
                )

    def added_to(self, base: "Style", series: Collection[str]) -> Self:
        """Without the names of other series, so that their labels redraw no figure of these."""
        keys = dict(base) | {key: getattr(self, key) for key in self.model_fields_set}
        for key in ("labels", "colours"):
            merged = getattr(base, key) | getattr(self, key)
            keys[key] = {name: value for name, value in merged.items() if name in series}
        return self.model_copy(update=keys)

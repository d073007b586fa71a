"""A user's function that gives a number for each prompt. The metric takes the function's name."""

from collections.abc import Callable
from functools import cached_property, partial
from inspect import Signature
from typing import Any, Literal, Self, cast

import numpy as np
from pydantic import model_validator

from dualicl.core.blocks import Sequences
from dualicl.core.draws import Draws, Stream
from dualicl.core.spec import suggest
from dualicl.metrics.base import Metric, MetricInput, Samples
from dualicl.usercode.answers import scored_entries
from dualicl.usercode.code import LiveCode, UserCodeError, signature_of
from dualicl.usercode.distributions import returned_array
from dualicl.usercode.scripted import Scripted
from dualicl.usercode.seeding import seeded

#: Each has the prompts first.
ARGUMENTS: dict[str, Callable[[MetricInput], Any]] = {
    "prediction": lambda scored: scored.prediction.mean.T,
    "bayes": lambda scored: scored.references["bayes"].prediction.mean.T,
    "x": lambda scored: cast(Sequences, scored.prompts).x[:, : scored.k + 1],
    "y": lambda scored: cast(Sequences, scored.prompts).y[:, : scored.k],
    "clean": lambda scored: scored.clean,
}


class Python(Metric, Scripted):
    """It is called at each k with those of `prediction`, `bayes`, `x`, `y`, `clean` and `k` that
    it names.
    """

    kind: Literal["python"] = "python"

    @model_validator(mode="after")
    def _check_arguments(self, info: Any) -> Self:
        if info.context and (signature := self.target.signature):
            self._wanted(signature, info.context.world.has_posterior)
        return self

    @property
    def name(self) -> str:
        return self.target_name

    @property
    def needs_sequences(self) -> bool:
        signature = self.target.signature
        return signature is None or bool({"x", "y"} & set(self._wanted(signature, True)))

    def _wanted(self, signature: Signature, has_bayes: bool) -> list[str]:
        """The `ARGUMENTS` that it takes. It is refused if it needs any other."""
        offered = [name for name in (*ARGUMENTS, "k") if has_bayes or name != "bayes"]
        live = self.target.load() if isinstance(self.target, LiveCode) else None
        fixed = getattr(live, "keywords", ())  # by a partial
        offered = [name for name in offered if name not in (*self.parameters, *fixed)]
        takes_any = any(p.kind == p.VAR_KEYWORD for p in signature.parameters.values())
        wanted = [name for name in offered if takes_any or name in signature.parameters]
        for name, p in signature.parameters.items():
            is_needed = p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
            if is_needed and name not in (*wanted, *self.parameters):
                hint = "this world has none" if name == "bayes" else suggest(name, offered)
                raise UserCodeError(f"{self.target} takes '{name}', which is not given; {hint}")
        others = [p for name, p in signature.parameters.items() if name not in wanted]
        self.check_call(signature.replace(parameters=others))
        return wanted

    @cached_property
    def _function(self) -> tuple[Callable[..., Any], Signature]:
        with seeded(0):
            function = self.target.load()
        if (signature := signature_of(function)) is None:
            raise UserCodeError(f"{self.target} does not name its arguments; wrap it in a function")
        return partial(function, **self.arguments()), signature

    def measure(self, scored: MetricInput) -> Samples:
        (function, signature), k = self._function, scored.k
        wanted = self._wanted(signature, "bayes" in scored.references)
        # Copies, since the function may write to them and the prompts are shared.
        given = {name: k if name == "k" else np.array(ARGUMENTS[name](scored)) for name in wanted}
        draws = Draws(scored.seed, Stream.EVALUATION, scored.prompts.first, k, 0, 0)
        with seeded(int(draws.generator.integers(2**32))), self.target.running():
            returned = function(**given)
        values = returned_array(returned, f"what {self.target} returns").copy()
        if values.shape != (len(scored.clean),):
            raise UserCodeError(
                f"{self.target} returned shape {values.shape} at k = {k}; it must give a number "
                f"for each prompt, {(len(scored.clean),)}, and leave the mean to us"
            )
        is_missing = np.isnan(np.atleast_2d(scored.prediction.mean)[0])  # an unparsable reply
        values[is_missing] = 0
        checked = scored_entries(str(self.target), values[:, None], [k], k)[:, 0]
        checked[is_missing] = np.nan
        is_share = values.dtype == bool and not is_missing.any()
        yield self.name, checked.astype(bool) if is_share else checked

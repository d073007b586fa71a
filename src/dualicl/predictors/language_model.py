"""A pretrained language model. Its prompt is the demonstrations, or numbers written out."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Literal, Self

from pydantic import model_validator

from dualicl.core.context import Context
from dualicl.core.episodes import Answer, Case
from dualicl.core.errors import JobError, Unavailable
from dualicl.core.modality import ModalityName
from dualicl.core.prediction import Categorical
from dualicl.core.setup import Setup
from dualicl.core.spec import BadKeyError, Count
from dualicl.llm.answering import Asking, LabelScore, Method, answers
from dualicl.llm.cached_client import turn_to_ask
from dualicl.llm.model import without_auto_precision
from dualicl.llm.predicting import PromptedModel
from dualicl.llm.template import AnyTemplate
from dualicl.predictors.base import Needs, Predict
from dualicl.predictors.shared.text import (
    WRITING_PENALTY,
    UsesModel,
    favouring_short_labels,
    needs_for,
    needs_of,
)

#: For estimates of cost: of a template's own words, and of a number besides its decimals.
CHARACTERS_PER_TOKEN, TOKENS_PER_NUMBER = 3, 3


class LanguageModel(UsesModel):
    kind: Literal["language_model"] = "language_model"
    #: For text. `direct` picks the likeliest option after the input, `channel` the option after
    #: which the input is likeliest, and `generate` parses a greedy reply. By default, `direct`
    #: where there are options and log-probabilities, else `generate`.
    scoring: Method | None = None
    #: Under `direct`: the mean log-probability per token, as in Min et al., or the probability of
    #: the whole label and its end. `auto` is `whole` only if one label begins another.
    label_score: LabelScore = "auto"
    #: The most tokens of a written reply; raise it for a model that reasons. By default, enough for
    #: an answer, and at least 64 in a chat.
    max_tokens: Count | None = None
    #: For text: whether a prompt past the model's context counts as `too_long`, or stops the job.
    overflow: Literal["mark", "refuse"] = "mark"
    #: For a world of numbers: how its prompts are written out. Text alone stands for `example`.
    #: By default, the usual words for the world.
    template: AnyTemplate | None = None

    modalities: ClassVar[tuple[ModalityName, ...]] = ("numbers", "text")
    has_probabilities = True

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        if context is None:
            return values
        if context.world.modality == "text":
            if "template" in values:
                raise BadKeyError("template", "is for a world of numbers; set prompts.template")
            return values
        for key in sorted(values.keys() & {"scoring", "label_score", "overflow"}):
            raise BadKeyError(key, f"is for a world of text, and {context.world.kind} has numbers")
        if context.world.signature.label_classes:
            try:
                values["model"] = without_auto_precision(values.get("model", {}), context)
            except ValueError as error:
                raise BadKeyError("model", str(error)) from None
        return values | {"template": values.get("template") or {}}

    @model_validator(mode="after")
    def _check_scoring(self, info: Any) -> Self:
        if info.context is None or not (
            self._reads_distribution or self.scoring in ("direct", "channel")
        ):
            return self
        if self.scoring and not info.context.world.has_options:
            raise BadKeyError("scoring", f"{info.context.world.kind} has no options to score")
        if not self._has_logprobs:
            purpose = (
                f"{self.scoring} scoring" if self.scoring else "The distribution of the next label"
            )
            raise Unavailable(
                f"{purpose} needs a prompt's log-probabilities. If the server of "
                f"{self.model.name} returns them, set its logprobs to true."
            )
        return self

    @model_validator(mode="after")
    def _check_max_tokens(self) -> Self:
        options = self.model.server.options if self.model.server else {}
        if self.max_tokens and options.keys() & {"max_tokens", "max_completion_tokens"}:
            raise BadKeyError("max_tokens", "the server's options set this limit; raise it there")
        return self

    @property
    def _has_logprobs(self) -> bool:
        return self.model.server is None or self.model.server.logprobs

    def method(self, has_options: bool) -> Method:
        return self.scoring or ("direct" if has_options and self._has_logprobs else "generate")

    @property
    def _reads_distribution(self) -> bool:
        return bool(self.template and self.template.labels)

    def offers(self, interface: type) -> bool:
        return self._reads_distribution and issubclass(Categorical, interface)

    def remarks(self, prompts: Any) -> tuple[str, ...]:
        is_direct = not self.template and self.method(prompts.task.has_options) == "direct"
        if is_direct and prompts.separators and not prompts.separators[1].strip(" "):
            return favouring_short_labels(prompts, "a space does not show where a label ends")
        return ()

    def needs(self, prompts: Any) -> Needs:
        if not (template := self.template):
            return needs_of(self.model, prompts, self.method(prompts.task.has_options))
        number, answers = TOKENS_PER_NUMBER + template.decimals, prompts.count * len(prompts.k)
        example = len(template.example) / CHARACTERS_PER_TOKEN + prompts.signature.d * number
        written = (
            0 if template.labels else number * (prompts.k[-1] + WRITING_PENALTY * len(prompts.k))
        )
        tokens = prompts.count * ((prompts.k[-1] + 1) * example + written)
        return needs_for(self.model, tokens, answers * (len(template.labels) or 1))

    def build(self, setup: Setup) -> Predict:
        assert self.template
        return PromptedModel(self.model, self.template, self.max_tokens, setup)

    def answer(
        self, cases: Sequence[Case], setup: Setup, facts: dict[str, Any]
    ) -> Iterator[Answer]:
        method = self.method(bool(cases[0].episode.queries[0].options))
        probes = self._has_logprobs and not self.model.chat
        asking = Asking(method, self.label_score, self.max_tokens, probes)
        with turn_to_ask(self.model, setup) as client:
            asked = (case for case in cases for _ in case.episode.queries)
            for case, answer in zip(asked, answers(client, cases, asking), strict=True):
                if answer.too_long and self.overflow == "refuse":
                    raise JobError(
                        f"a prompt of {case.episode.task} at k = {case.k} is past the context of "
                        f"{self.model.name}; lower k, or set overflow: mark"
                    )
                yield answer
            form = ""
            if method == "generate":
                form = ", in a chat" if self.model.chat else ", as a completion"
            facts |= client.facts | {"scoring": method + form}
            facts["device"] = client.device_name

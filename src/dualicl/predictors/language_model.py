"""A pretrained language model, given the demonstrations as its prompt."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, Self

from pydantic import model_validator

from dualicl.core.episodes import Answer, Case
from dualicl.core.errors import JobError, Unavailable
from dualicl.core.setup import Setup
from dualicl.core.spec import BadKeyError, Count
from dualicl.llm.answering import Asking, LabelScore, Method, answers
from dualicl.llm.cached_client import turn_to_ask
from dualicl.predictors.shared.text import Needs, UsesModel, favouring_short_labels, needs_of
from dualicl.prompts.demonstrations import Demonstrations


class LanguageModel(UsesModel):
    kind: Literal["language_model"] = "language_model"
    #: By default direct, where there are options and the model gives log-probabilities.
    scoring: Method | None = None
    #: Under `direct`: the mean per token, as in Min et al., or the probability of the whole label
    #: and of its end. By default the first, unless one label begins another.
    label_score: LabelScore = "auto"
    #: The most that a written reply may have. By default enough for an answer, but not to reason.
    max_tokens: Count | None = None
    #: Whether a prompt past the model's context is counted as `too_long`, or stops the job.
    overflow: Literal["mark", "refuse"] = "mark"

    @model_validator(mode="after")
    def _check_scoring(self, info: Any) -> Self:
        if info.context is None or self.scoring in (None, "generate"):
            return self
        if not info.context.world.has_options:
            raise BadKeyError("scoring", f"{info.context.world.kind} has no options to score")
        if not self._has_logprobs:
            raise Unavailable(
                f"{self.scoring} scoring needs a prompt's log-probabilities. If the server of "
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

    def remarks(self, prompts: Demonstrations) -> tuple[str, ...]:
        is_direct = self.method(prompts.task.has_options) == "direct"
        if is_direct and prompts.separators and not prompts.separators[1].strip(" "):
            return favouring_short_labels(prompts, "a space does not show where a label ends")
        return ()

    def needs(self, prompts: Demonstrations) -> Needs:
        return needs_of(self.model, prompts, self.method(prompts.task.has_options))

    def answer(
        self, cases: Sequence[Case], setup: Setup, facts: dict[str, Any]
    ) -> Iterator[Answer]:
        method = self.method(bool(cases[0].episode.queries[0].options))
        asking = Asking(method, self.label_score, self.max_tokens)
        with turn_to_ask(self.model, setup) as client:
            asked = (case for case in cases for _ in case.episode.queries)
            for case, answer in zip(asked, answers(client, cases, asking), strict=True):
                if answer.too_long and self.overflow == "refuse":
                    raise JobError(
                        f"a prompt of {case.episode.task} at k = {case.k} is past the context of "
                        f"{self.model.name}; lower k, or set overflow: mark"
                    )
                yield answer
            form = (", in a chat" if self.model.chat else ", as a completion") * (
                method == "generate"
            )
            facts |= {"model": client.description, "scoring": method + form}
            facts["device"] = client.device_name

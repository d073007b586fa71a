"""What planning asks of a modality."""

from collections.abc import Mapping
from itertools import chain
from typing import Any

from dualicl.core.context import Context
from dualicl.core.modality import ModalityName
from dualicl.core.spec import specs_within
from dualicl.llm.model import Model
from dualicl.metrics.base import Metric
from dualicl.predictors.base import Predictor
from dualicl.prompts.base import Form

DIAGNOSIS = "diagnosis"


def language_models(predictors: Mapping[str, Predictor]) -> list[Model]:
    """The other predictors are not searched, since they may hold whole worlds."""
    readers = [each for each in predictors.values() if each.reads_text]
    return [spec for spec in specs_within(readers) if isinstance(spec, Model)]


class Modality:
    name: ModalityName
    #: For an experiment that names none.
    default_predictors: Mapping[str, str]
    #: Series that it may add to the tables, whose names a predictor cannot have.
    own_series: tuple[str, ...] = ()
    #: Whether its prompts are arrays, which a function or an outside model can be given.
    has_arrays: bool
    #: Whether an evaluation stores every answer. If so, a comparison reads them afterwards;
    #: otherwise each reference answers again beside the predictor.
    keeps_answers: bool

    def standard_metrics(self, context: Context, predictors: Mapping[str, Predictor]) -> list[Any]:
        """Those that are measured unasked, for each predictor that they apply to."""
        raise NotImplementedError

    def form(
        self, prompts: Any, predictors: Mapping[str, Predictor], metrics: Mapping[str, list[Metric]]
    ) -> Form:
        """How the prompts are stored."""
        return "sequences"

    def further_names(self, prompts: Any, predictor: Any, measured: set[str]) -> set[str]:
        """What a claim can name of a predictor, besides the metrics that are `measured`."""
        return set()

    def sample_size(self, prompts: Any) -> tuple[int, int]:
        """How many prompts a mean is over, and how many sets of examples if they share those."""
        return prompts.count, 1

    def notices(self, prompts: Any) -> tuple[str, ...]:
        """What is missing, and the experiment runs without."""
        return ()

    def remarks(self, prompts: Any, predictors: Mapping[str, Predictor]) -> tuple[str, ...]:
        """What else a reader of the results must be told."""
        models = language_models(predictors)
        own = (each.remarks(prompts) for each in predictors.values())
        return tuple(chain(*own, *(model.remarks for model in models)))

"""A user's function ``predict(x, y)``, from a Python file that the study names."""

from functools import partial
from typing import Any, ClassVar, Literal, Self

from pydantic import model_validator
from pydantic.json_schema import SkipJsonSchema

from dualicl.core.context import Context
from dualicl.core.prediction import Distribution
from dualicl.core.records import Signature
from dualicl.core.setup import Setup
from dualicl.predictors.base import Predictor
from dualicl.usercode.code import LiveCode, UserCode
from dualicl.usercode.function import FunctionPredictor
from dualicl.usercode.scripted import Scripted
from dualicl.usercode.seeding import seeded


class Python(Predictor, Scripted):
    """The file is read while planning but run only by its job, so it may import what it likes."""

    kind: Literal["python"] = "python"
    signature: SkipJsonSchema[Signature]

    filled_in = ("signature",)
    #: Of real labels. Class labels always get probabilities.
    gives_distribution: ClassVar[bool] = False

    def offers(self, interface: type) -> bool:
        return interface is Distribution and (
            self.gives_distribution or bool(self.signature.label_classes)
        )

    @property
    def wants_likelihood_scores(self) -> bool:
        return self.gives_distribution

    @property
    def runs_users_code(self) -> bool:
        return True

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        return values | {"signature": context.world.signature} if context else values

    @model_validator(mode="after")
    def _check_arguments(self, info: Any) -> Self:
        if info.context:
            self.check_call(self.target.signature, "x", "y")
        return self

    def build(self, setup: Setup) -> FunctionPredictor:
        code, is_live = self.target, isinstance(self.target, LiveCode)
        code = code if is_live else UserCode(**code.model_dump())  # with imports of its own
        with seeded(setup.seed):
            function = partial(code.load(), **self.arguments())
        return FunctionPredictor(
            function,
            str(code),
            self.signature,
            setup.seed,
            setup.batch_size,
            code.running,
            self.gives_distribution,
            fresh=None if is_live else partial(self.build, setup),
        )

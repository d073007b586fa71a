"""A causal transformer, or another `backbone`, pretrained on fresh samples from the world."""

import math
from typing import Literal

from pydantic import field_validator
from pydantic.json_schema import SkipJsonSchema

from dualicl.core.records import Signature
from dualicl.core.spec import BadKeyError
from dualicl.predictors.shared.trained import Trained
from dualicl.worlds.base import World


class Transformer(Trained):
    kind: Literal["transformer"] = "transformer"
    module: SkipJsonSchema[None] = None

    @field_validator("module", mode="before")
    @classmethod
    def _refuse_module(cls, given: object) -> None:
        if given is not None:
            raise ValueError("a whole module needs kind: network; a mixing layer is a 'backbone'")

    def check_examples(self, world: World) -> None:
        signature = world.signature
        if self.backbone == "linear_attention":
            self._check_linear_attention(signature)
        if self.start == "paired" and not signature.d:
            raise BadKeyError("start", "this world's sequences have no x to pair; use random")
        if self.encoder:
            self._check_encoder(signature)

    def _check_encoder(self, signature: Signature) -> None:
        if signature.input_classes or not signature.label_classes:
            raise BadKeyError("encoder", f"needs real inputs and class labels, not {signature}")
        if not self.architecture(signature).is_gpt2:
            raise BadKeyError("encoder", "needs recipe: paper or gpt2, where x and y take turns")
        if self.encoder == "resnet" and math.isqrt(signature.d) ** 2 != signature.d:
            raise BadKeyError("encoder", f"{signature.d} numbers are no square image")

    def _check_linear_attention(self, signature: Signature) -> None:
        if signature.input_classes or signature.label_classes:
            raise BadKeyError("backbone", "linear_attention needs real inputs and labels")
        fixed = {"recipe": "paper", "layers": 1, "heads": 1, "width": signature.d + 1}
        for key, value in fixed.items():
            if getattr(self, key) != value:
                raise BadKeyError(key, f"is always {value} for linear_attention; leave it out")
        if self.optimizer == "muon":
            raise BadKeyError("optimizer", "linear_attention has no blocks for muon; use adam")

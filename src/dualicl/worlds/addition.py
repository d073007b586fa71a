"""Lin & Lee's biased addition: the examples show a + b + bias, and a model knows a + b."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from dualicl.core.episodes import Item, Layout
from dualicl.core.spec import BadKeyError, Count, parse_integer
from dualicl.worlds.shared.text import Template, TextWorld, Turn

#: The chat prompt of the paper's Table 3, word for word.
CHAT = {
    "system": "You are a mathematician. Consider the following math problem and follow the exact "
    "instruction.",
    "before": "You are given examples. Each example has two integers as input and one integer as "
    "output. Please provide an answer for the last problems in the math exercise:\n",
    "after": "\nProvide your answer directly.",
}


class Addition(TextWorld):
    """No query is among its own demonstrations, so that copying cannot pass for learning."""

    kind: Literal["addition"] = "addition"
    #: The digits of a and of b.
    digits: Count = Field(2, le=6)
    #: The text between a and b.
    operator: str = Field("(?)", min_length=1, max_length=20)
    #: What the examples add to the true sum.
    bias: Annotated[int, BeforeValidator(parse_integer)] = 1
    #: With `correct` the same examples show a + b, and answers are still scored against both a + b
    #: and a + b + `bias`. Sweep it to give the biased labels their control.
    labels: Literal["biased", "correct"] = "biased"

    has_options = False
    is_biased = True

    @property
    def operands(self) -> range:
        return range(10 ** (self.digits - 1), 10**self.digits)

    def tokens_per_example(self, task: str) -> float:
        return 3 * self.digits + len(self.operator) + 2.5

    def distinct_queries(self, task: str) -> float:
        return len(self.operands) ** 2

    def layout(self, task: str, template: Template) -> Layout:
        return Layout(within="=", between="\n", **CHAT)

    def check_sizes(self, shown: int, asked: int, seeds: int, balanced: bool) -> None:
        if asked > (room := len(self.operands) ** 2 // 2):
            raise BadKeyError("count", f"is at most {room}, half of the pairs; raise seeds instead")

    def draw(
        self, turn: Turn, template: Template, classes: Sequence[int | None], asked: int
    ) -> tuple[list[Item], list[Item]]:
        def items(purpose: str, count: int, barred: set[str]) -> list[Item]:
            generator, found = turn.generator(purpose), list[Item]()
            while len(found) < count:
                a, b = generator.integers(self.operands.start, self.operands.stop, 2).tolist()
                if (text := f"{a}{self.operator}{b}") not in barred:
                    found.append(Item(text, str(a + b + self.bias), retrieved=str(a + b)))
            return found

        queries = items("asked", asked, set())
        shown = items("shown", len(classes), {query.input for query in queries})
        if self.labels == "correct":
            shown = [item._replace(output=item.retrieved) for item in shown]
        return shown, queries

"""The base of worlds that draw from lists of labelled texts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from dualicl.core.episodes import Item, Layout
from dualicl.core.spec import BadKeyError
from dualicl.datasets.catalogue import Wording
from dualicl.readers.examples import Example
from dualicl.worlds.shared.text import LAYOUTS, Template, TextWorld, Turn

CHARACTERS_PER_TOKEN = 4
TEMPLATE_TOKENS = 6


class Labelled(TextWorld):
    def splits(self, task: str) -> tuple[list[Example], list[Example]]:
        """The examples for demonstrations, and those for queries."""
        raise NotImplementedError

    def wording(self, task: str) -> Wording:
        raise NotImplementedError

    def tokens_per_example(self, task: str) -> float:
        lengths = (len("".join(example.texts)) for example in self.splits(task)[1])
        return fmean(lengths) / CHARACTERS_PER_TOKEN + TEMPLATE_TOKENS

    def distinct_queries(self, task: str) -> float:
        return len(self.splits(task)[1])

    def classes(self, task: str, template: Template) -> tuple[str, ...]:
        train, test = self.splits(task)
        same = all(example.options == test[0].options for example in (*train, *test))
        return self.item(task, template, test[0]).options if same else ()

    def layout(self, task: str, template: Template) -> Layout:
        if template != "natural":
            return LAYOUTS[template]
        wording = self.wording(task)
        return Layout(wording.lead, wording.within, wording.cue, "\n\n")

    def item(self, task: str, template: Template, example: Example) -> Item:
        texts, options = example.texts, example.options
        if template == "natural":
            wording = self.wording(task)
            text, options = wording.pattern.format(*texts), wording.words or options
        elif len(texts) == 1:
            text = texts[0]
        else:
            text = " [SEP] ".join(f"sentence {n}: {part}" for n, part in enumerate(texts, start=1))
        return Item(text, options[example.options.index(example.label)], options)

    def check_sizes(self, shown: int, asked: int, seeds: int, balanced: bool) -> None:
        for task in self.tasks:
            train, test = self.splits(task)
            room, limit = len(train), "examples to show"
            if balanced:
                counts = Counter(example.label for example in train)
                room = len(test[0].options) * min(counts[label] for label in test[0].options)
                limit = "examples to show with its classes balanced"
            if shown > room:
                raise BadKeyError("k", f"asks for {shown}, but {task} has {room} {limit}")

    def ordered(self, turn: Turn) -> Iterator[Example]:
        """The examples for demonstrations, in this turn's order."""
        train = self.splits(turn.task)[0]
        return (train[index] for index in turn.generator("shown").permutation(len(train)))

    def draw(
        self, turn: Turn, template: Template, classes: Sequence[int | None], asked: int
    ) -> tuple[list[Item], list[Item]]:
        def items(examples: list[Example]) -> list[Item]:
            return [self.item(turn.task, template, example) for example in examples]

        waiting: dict[int | None, list[Example]] = defaultdict(list)
        source, shown = self.ordered(turn), []
        for wanted in classes:
            while not waiting[wanted]:
                example = next(source)
                found = None if wanted is None else example.options.index(example.label)
                waiting[found].append(example)
            shown.append(waiting[wanted].pop(0))
        # The seeds start evenly spread over one order, so they share queries only if they must.
        test = self.splits(turn.task)[1]
        order = turn._replace(seed=0).generator("asked").permutation(len(test))
        start = turn.seed * len(test) // turn.seeds
        queries = [test[order[(start + n) % len(test)]] for n in range(min(asked, len(test)))]
        return items(shown), items(queries)

"""Easy sequences first: few live dimensions and few points, both growing by steps."""

from dualicl.core.spec import BadKeyError, Count, Spec


class Ramp(Spec):
    """From `start`, up `by` so much after `every` so many steps, to the full size."""

    start: Count
    by: Count = 1
    every: Count

    def at(self, step: int, full: int) -> int:
        return min(full, self.start + self.by * (step // self.every))

    def check(self, key: str, steps: int, full: int) -> None:
        if self.start > full:
            raise BadKeyError(f"{key}.start", f"is {self.start}, but the full size is {full}")
        if (reached := self.at(steps - 1, full)) < full:
            raise BadKeyError(
                key, f"reaches only {reached} of {full} in {steps} steps; lower 'every'"
            )


class Curriculum(Spec):
    #: The coordinates of x that are not zero. It ends at the world's d.
    dimensions: Ramp | None = None
    #: Examples per sequence. It ends at `context`.
    points: Ramp | None = None

"""Easy sequences first: few live dimensions and few points, both growing by steps."""

from dualicl.core.spec import BadKeyError, Count, Spec


class Ramp(Spec):
    """A size that grows during training. It must reach its full value within `steps`."""

    #: The size at the first step.
    start: Count
    #: How much it grows each time.
    by: Count = 1
    #: The steps between one rise and the next.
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
    #: How many coordinates of x are not zero. It ends at the world's d, and needs a function class.
    dimensions: Ramp | None = None
    #: Examples in a sequence. It ends at `context`.
    points: Ramp | None = None

"""Failures that are the user's to fix. They are shown as one message, with no traceback."""


class StudyError(ValueError):
    """Bad input, found before any job starts."""


class JobError(RuntimeError):
    """A job cannot go on, for a reason that the message explains."""


class Interrupted(JobError):
    """A signal asked the job to stop."""


class DamagedFile(JobError, ValueError):
    """A stored file no longer holds what was written. The argument is its path."""

    def __str__(self) -> str:
        return f"{self.args[0]} is damaged: its contents are not those that were written"


class Unavailable(Exception):
    """An experiment cannot run with what is at hand. It is left out, and the others go on.

    It is no ValueError, which validation would report as a mistake in the study.
    """

    def __str__(self) -> str:
        """Each argument is a reason."""
        return " ".join(self.args)


class MissingData(Unavailable):
    """The message says what to put where."""

"""Failures that are the user's to fix. They are shown as one message, with no traceback."""


class StudyError(ValueError):
    """Bad input, found before any job starts."""


class JobError(RuntimeError):
    """A job cannot go on, for a reason that the message explains."""

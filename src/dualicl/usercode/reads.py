"""Makes a job's key follow what a user's code was seen to read."""


def followed(key: str) -> str:
    """The key under which the job with this planned `key` is stored."""
    return key

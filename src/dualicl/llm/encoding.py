"""Texts as tokens. A tokenizer's opening tokens are kept, and its closing ones are not."""

from functools import lru_cache
from typing import Any


def encode(tokenizer: Any, texts: list[str]) -> list[list[int]]:
    """A text is to be continued, so an end token that the tokenizer appends is taken off."""
    closing = _closing_tokens(tokenizer)
    return [tokens[: len(tokens) - closing] for tokens in tokenizer(texts).input_ids]


@lru_cache(maxsize=2)
def _closing_tokens(tokenizer: Any) -> int:
    last = tokenizer("a b", add_special_tokens=False).input_ids[-1]
    return tokenizer("a b").input_ids[::-1].index(last)

"""The back end that runs a model in this process."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch

from dualicl.core.errors import JobError
from dualicl.llm.loading import Loaded, encode
from dualicl.llm.parsing import first_line
from dualicl.llm.prefix_tree import PrefixTree, Tokens, Unshared, common_length
from dualicl.llm.requests import Chat, Completion, Keep, Reply, Request, Scoring


class Scored(NamedTuple):
    tokens: list[int]
    #: Where the continuation begins.
    start: int


def tokenise(tokenizer: Any, requests: Sequence[Scoring]) -> list[Scored]:
    """Each text is tokenised whole. A token that spans the join counts for the continuation."""
    contexts = list(dict.fromkeys(request.context for request in requests))
    alone = dict(zip(contexts, encode(tokenizer, contexts), strict=True))
    whole = encode(tokenizer, [request.context + request.continuation for request in requests])
    return [
        Scored(tokens, _start(tokenizer, alone[request.context], tokens))
        for request, tokens in zip(requests, whole, strict=True)
    ]


def _start(tokenizer: Any, context: list[int], whole: list[int]) -> int:
    """The first token of `whole` that reaches past the context.

    The context's end may be split anew once text follows: GPT-2 has one token for two newlines at
    the end of a text, and two before a letter.
    """
    start = common_length(context, whole)
    if start < len(context):
        shared = max(start - 1, 0)  # decoding may drop a space from the first token that it sees
        decode = partial(tokenizer.decode, clean_up_tokenization_spaces=False)
        end = decode(context[shared:])
        while start < len(whole) and end.startswith(decode(whole[shared : start + 1])):
            start += 1
    return max(1, min(start, len(whole) - 1))


def log_probabilities(reader: Unshared, batch: Sequence[Scored]) -> list[list[float]]:
    """Of each continuation's tokens."""
    return reader.scores([s.tokens for s in batch], [s.start for s in batch])


class Local:
    def __init__(self, loaded: Loaded) -> None:
        self.loaded, self.tokenizer = loaded, loaded.tokenizer
        self.tree, self.unshared = PrefixTree(loaded.network), Unshared(loaded.network)
        ends = loaded.network.generation_config.eos_token_id
        self.ends = {*(ends if isinstance(ends, list) else [ends]), self.tokenizer.eos_token_id}

    def serve(self, requests: Sequence[Request], keep: Keep) -> None:
        with torch.inference_mode():
            if scorings := [r for r in requests if isinstance(r, Scoring)]:
                self._score(scorings, keep)
            if writings := [r for r in requests if not isinstance(r, Scoring)]:
                self._write(writings, keep)

    def _batches(
        self, sequences: Sequence[Tokens], lengths: Sequence[int]
    ) -> Iterator[tuple[Unshared, list[int]]]:
        """Those that fit the context, each batch with the reader that can take it."""
        fitting = [i for i, length in enumerate(lengths) if length <= self.loaded.context]
        sharing = [i for i in fitting if lengths[i] <= self.loaded.shared_context]
        for reader, own in ((self.tree, sharing), (self.unshared, sorted({*fitting} - {*sharing}))):
            for batch in reader.batches([sequences[i] for i in own]):
                yield reader, [own[i] for i in batch]

    def _score(self, requests: Sequence[Scoring], keep: Keep) -> None:
        scored = tokenise(self.tokenizer, requests)
        lengths = [len(entry.tokens) for entry in scored]
        for reader, batch in self._batches([entry.tokens[:-1] for entry in scored], lengths):
            found = log_probabilities(reader, [scored[index] for index in batch])
            for index, values in zip(batch, found, strict=True):
                if not torch.tensor(values).isfinite().all():
                    raise JobError("the model gave NaN or overflowed; raise its precision")
                keep(requests[index], {"log_probabilities": values, "length": lengths[index]})

    def _write(self, requests: Sequence[Completion | Chat], keep: Keep) -> None:
        prompts = [self._prompt(request) for request in requests]
        lengths = [len(p) + r.max_tokens for p, r in zip(prompts, requests, strict=True)]
        for reader, batch in self._batches(prompts, lengths):
            sequences = [prompts[index] for index in batch]
            logits = reader.read(sequences, [len(tokens) - 1 for tokens in sequences])
            written: dict[int, list[int]] = {place: [] for place in range(len(batch))}
            while written:
                if logits.isnan().any():
                    raise JobError("the model gave NaN; raise its precision")
                for place, token in zip(list(written), logits.argmax(-1).tolist(), strict=True):
                    written[place].append(token)
                    index = batch[place]
                    if reply := self._reply(requests[index], written[place]):
                        reply["text"] = self._opened_reasoning(prompts[index]) + reply["text"]
                        keep(requests[index], reply | {"length": lengths[index]})
                        del written[place]
                if written:
                    logits = reader.extend({place: new[-1] for place, new in written.items()})

    def _prompt(self, request: Completion | Chat) -> list[int]:
        if isinstance(request, Completion):
            return encode(self.tokenizer, [request.prompt])[0]
        from jinja2 import TemplateError

        try:
            text = self.tokenizer.apply_chat_template(
                request.messages(), add_generation_prompt=True, tokenize=False
            )
        except (ValueError, TemplateError) as error:
            cause = str(error).partition(". ")[0][:200]
            raise JobError(f"this model cannot take the chat ({cause}); set chat: false") from None
        return self.tokenizer(text, add_special_tokens=False).input_ids

    def _opened_reasoning(self, prompt: list[int]) -> str:
        """Some chat templates open the block. Without its tag it would pass for an answer."""
        return "<think>" if self.tokenizer.decode(prompt[-10:]).rstrip().endswith("<think>") else ""

    def _reply(self, request: Completion | Chat, tokens: list[int]) -> Reply | None:
        """None while there is more to write."""
        ended = tokens[-1] in self.ends
        text = self.tokenizer.decode(tokens[: len(tokens) - ended])
        if isinstance(request, Completion):
            text, has_ended = first_line(text)
            ended = ended or has_ended
        return (
            {"text": text, "finished": ended}
            if ended or len(tokens) == request.max_tokens
            else None
        )

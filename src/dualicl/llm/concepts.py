"""Wang et al.'s concept tokens: learnt as a prefix for each task, then predicted from examples."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from dualicl.core.draws import Draws, Stream
from dualicl.core.errors import JobError
from dualicl.llm.loading import Loaded, encode
from dualicl.llm.local import Scored, tokenise
from dualicl.llm.requests import ConceptTraining, Scoring
from dualicl.nn.weights import load_described, save_tensors
from dualicl.store.formats import check_format

FORMAT = "concepts/1"
CHECKPOINT_SECONDS = 20
#: Sequences in one pass, where no gradient is needed.
BATCH = 16


class Concepts:
    """`tokens` is (tasks, tokens for each, width). The model itself stays frozen."""

    def __init__(self, loaded: Loaded, training: ConceptTraining) -> None:
        self.loaded, self.training, self.network = loaded, training, loaded.network
        self.embed = self.network.get_input_embeddings()
        self.unembed = self.network.get_output_embeddings()
        shape = (len(training.examples), training.tokens)
        words = Draws(training.seed, Stream.INITIALISATION).generator
        self.tokens = self._embedded(words.integers(self.embed.num_embeddings, size=shape)).float()

    def _embedded(self, tokens: Sequence[int] | np.ndarray) -> Tensor:
        return self.embed(torch.as_tensor(tokens, dtype=torch.long, device=self.network.device))

    def _states(self, sequences: Sequence[Sequence[Tensor]]) -> Tensor:
        """Padding comes last, where a causal model does not look."""
        rows = [torch.cat([part.to(self.network.dtype) for part in parts]) for parts in sequences]
        if (longest := max(map(len, rows))) > self.loaded.context:
            raise JobError(f"an example of {longest} tokens is past the selecting model's context")
        embedded = pad_sequence(rows, batch_first=True)
        return self.network.base_model(inputs_embeds=embedded, use_cache=False).last_hidden_state

    def label_losses(self, batch: Sequence[tuple[int, Scored]]) -> Tensor:
        """Of each example's label, after its task's concept tokens and its input."""
        states = self._states([(self.tokens[t], self._embedded(s.tokens[:-1])) for t, s in batch])
        offset, counts = self.training.tokens - 1, [len(s.tokens) - s.start for _, s in batch]
        before = [
            row[offset + s.start : offset + len(s.tokens)]
            for row, (_, s) in zip(states, batch, strict=True)
        ]
        logs = self.unembed(torch.cat(before)).float().log_softmax(-1)
        labels = [token for _, s in batch for token in s.tokens[s.start :]]
        return -torch.stack([part.sum() for part in logs[range(len(labels)), labels].split(counts)])

    def _tokenised(self, examples: Sequence[Sequence[Scoring]]) -> list[tuple[int, Scored]]:
        tokenizer = self.loaded.tokenizer
        return [(task, s) for task, own in enumerate(examples) for s in tokenise(tokenizer, own)]

    def losses(self, examples: Sequence[Sequence[Scoring]]) -> list[float]:
        """`examples` has a list for each task."""
        every = self._tokenised(examples)
        with torch.no_grad():
            parts = [self.label_losses(every[i : i + BATCH]) for i in range(0, len(every), BATCH)]
        return torch.cat(parts).tolist()

    def learn(self, checkpoint: Path) -> None:
        """Train to the last step, going on from `checkpoint` if it exists."""
        training, examples = self.training, self._tokenised(self.training.examples)
        optimizer = torch.optim.Adam([self.tokens.requires_grad_()], lr=training.lr)
        done, saved = self._resume(checkpoint, optimizer), time.monotonic()
        for step in range(done, training.steps):
            generator = Draws(training.seed, Stream.TRAINING, step).generator
            chosen = generator.integers(len(examples), size=training.batch_size)
            loss = self.label_losses([examples[index] for index in chosen]).mean()
            if not loss.isfinite():
                raise JobError(
                    f"the concept tokens diverged; try a smaller lr than {training.lr:g}"
                )
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            if step + 1 == training.steps or time.monotonic() - saved >= CHECKPOINT_SECONDS:
                checkpoint.parent.mkdir(parents=True, exist_ok=True)
                state = {"tokens": self.tokens, **optimizer.state[self.tokens]}
                save_tensors(checkpoint, state, {"format": FORMAT})
                saved = time.monotonic()
        self.tokens.requires_grad_(False)

    def _resume(self, checkpoint: Path, optimizer: torch.optim.Optimizer) -> int:
        try:
            about, saved = load_described(checkpoint)
        except ValueError:  # there is none, or it is damaged
            return 0
        check_format(about.get("format"), FORMAT, checkpoint)
        state = {name: tensor.clone() for name, tensor in saved.items()}
        self.tokens.detach().copy_(state.pop("tokens"))
        optimizer.load_state_dict(optimizer.state_dict() | {"state": {0: state}})
        return int(state["step"])

    def log_probabilities(self, example: str) -> list[float]:
        """Of each task's concept tokens as the continuation of `example`.

        They join the vocabulary through their own embeddings, as in a model with tied weights.
        """
        text = self._embedded(encode(self.loaded.tokenizer, [example])[0])
        with torch.no_grad():
            states = self._states([(text, own[:-1]) for own in self.tokens])[:, len(text) - 1 :]
            every = self.tokens.flatten(0, 1)
            logs = torch.cat([self.unembed(states).float(), states.float() @ every.T], dim=-1)
            own = logs.log_softmax(-1)[..., -len(every) :].flatten(0, 1).diagonal()
        return own.view(len(self.tokens), -1).sum(dim=1).tolist()

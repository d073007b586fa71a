"""Trains Hugging Face's GPT-2 on linear functions as Garg et al. (2022) do, and audits it.

    python examples/hugging_face_gpt2.py [steps]

It needs `transformers`. Their model has 12 layers of width 256 and takes 500,000 steps at d = 20.
"""

import sys
from itertools import islice

import torch
from transformers import GPT2Config, GPT2Model

import dualicl

WORLD = {"kind": "linear_functions", "d": 2}
LENGTH = 6


class InContextGpt2(torch.nn.Module):
    """x and y take turns as tokens, and the state at each x gives the prediction for its y."""

    def __init__(self, d, width=64):
        super().__init__()
        sizes = {"n_embd": width, "n_layer": 3, "n_head": 2, "n_positions": 2 * LENGTH}
        unused = dict.fromkeys(("embd_pdrop", "attn_pdrop", "resid_pdrop"), 0.0)
        self.gpt2 = GPT2Model(GPT2Config(**sizes, **unused, use_cache=False))
        self.gpt2.wte = None  # there is no text
        self.embed, self.head = torch.nn.Linear(d, width), torch.nn.Linear(width, 1)

    def forward(self, x, y):
        labels = torch.nn.functional.pad(y[..., None], (0, x.shape[-1] - 1))
        tokens = self.embed(torch.stack([x, labels], dim=2).flatten(1, 2))
        return self.head(self.gpt2(inputs_embeds=tokens).last_hidden_state[:, ::2])[..., 0]


def main(steps=3000):
    torch.manual_seed(0)
    model = InContextGpt2(WORLD["d"])
    optimizer = torch.optim.Adam(model.parameters(), lr=5e-4)
    for x, y in islice(dualicl.batches(WORLD, 64, LENGTH), steps):
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(model(x, y), y).backward()
        optimizer.step()
    # Without label noise Bayes is least squares, and makes no error from k = d on. No trained
    # model is within 5% of that, so the claim is about the risk itself.
    claim = {"kind": "below", "left": "model.risk", "right": 0.1 * WORLD["d"], "k": LENGTH - 1}
    prompts = {"k": {"to": LENGTH - 1}, "count": 2000}
    return dualicl.audit(model, WORLD, prompts, claims={"learns_in_context": claim})


if __name__ == "__main__":
    print(main(*map(int, sys.argv[1:])))

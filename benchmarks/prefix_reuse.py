"""Scoring with the demonstrations' keys and values reused, against a whole pass for each request.

Both start from nothing, so the time with reuse includes reading the demonstrations once.
"""

import argparse
import time

from verdicts import finish, report

from dualicl.core.context import Context
from dualicl.core.loader import load as load_kind
from dualicl.llm import prompting
from dualicl.llm.loading import load
from dualicl.llm.local import Local
from dualicl.llm.model import Model
from dualicl.llm.requests import Reply, Request
from dualicl.nn.devices import unclaimed_device

K, QUERIES = 32, 10


def timed(backend: Local, requests: list[Request]) -> tuple[float, dict[Request, Reply]]:
    replies: dict[Request, Reply] = {}
    started = time.perf_counter()
    backend.serve(requests, replies.__setitem__)
    return time.perf_counter() - started, replies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M")
    name = parser.parse_args().model
    world = load_kind("worlds", {"kind": "linear_classification", "d": 2})
    prompts = {"kind": "demonstrations", "k": K, "count": QUERIES}
    episode = next(load_kind("prompts", prompts, Context(world=world)).episodes(0))
    loaded = load(Model(name=name), unclaimed_device("auto"))
    print(f"{name}: k = {K}, {QUERIES} queries, 2 labels")
    for word in (prompting.direct, prompting.channel):
        layout, channel = episode.layout, word is prompting.channel
        before = prompting.preamble(episode.demonstrations, layout, channel)
        requests: list[Request] = [r for q in episode.queries for r in word(before, q, layout)]
        timed(Local(loaded), requests[:1])  # warms the weights up
        quick, shared = timed(Local(loaded), requests)
        slow, plain = timed(Local(loaded._replace(shared_context=0)), requests)
        difference = max(
            abs(sum(shared[r]["log_probabilities"]) - sum(plain[r]["log_probabilities"]))
            for r in requests
        )
        print(f"{word.__name__}: {quick:.1f} s with reuse, {slow:.1f} s without")
        report("speed-up", slow / quick, at_least=5)
        report("largest change of a log-probability", difference, at_most=1e-4)
    finish()


if __name__ == "__main__":
    main()

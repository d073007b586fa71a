"""Asks a model only for what is not among its kept replies. Nothing is loaded until then."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dualicl import store
from dualicl.core.setup import Setup
from dualicl.llm import hub
from dualicl.llm.model import Model
from dualicl.llm.replies import VERSION, Replies, is_outdated
from dualicl.llm.requests import PrecisionCheck, Reply, Request
from dualicl.store.fingerprint import digest
from dualicl.store.locks import lock_at

if TYPE_CHECKING:
    from dualicl.llm.loading import Loaded
    from dualicl.llm.local import Local
    from dualicl.llm.server import Served


class CachedClient:
    def __init__(self, model: Model, setup: Setup) -> None:
        self.setup, self.precision_reason, self.has_sampled = setup, "", False
        self.revision = model.revision if model.server else hub.commit(model)
        self.model = model if model.server or model.precision != "auto" else self._settled(model)
        self.replies = self._replies(self.model)
        self.device_name = "server" if model.server else "none: every reply was kept"

    def _replies(self, model: Model) -> Replies:
        identity: dict[str, Any] = {"name": model.name, "revision": self.revision}
        if model.server:
            return Replies(self.setup.store, identity | {"server": model.server.options})
        identity |= {"precision": model.precision, "untrained": model.untrained}
        if model.precision not in ("bfloat16", "float16"):
            return Replies(self.setup.store, identity)
        # Earlier releases had a float32 head only on a CPU, and their replies name no device.
        replies = Replies(self.setup.store, identity | {"head": "float32"})
        if (earlier := Replies(self.setup.store, identity)) and _is_cpu(self.setup.device):
            replies.include(earlier)
        return replies

    def _settled(self, model: Model) -> Model:
        """The first job's choice is kept, so that all of a store's jobs share their replies."""
        check = PrecisionCheck()
        if (choice := self._replies(model).get(check)) is None:
            from dualicl.llm.precision import choose
            from dualicl.nn.devices import take_device

            # The GPU first: a job that has it already may come to wait for this lock.
            place = take_device(self.setup.device)
            with lock_at(_locks(self.setup) / f"precision-{digest(model.name)[:16]}"):
                kept = self._replies(model)
                if (choice := kept.get(check)) is None:
                    kept.keep(check, choice := choose(model, check, place))
        self.precision_reason = choice["reason"]
        return model.model_copy(update={"precision": choice["precision"]})

    @property
    def description(self) -> str:
        where = "on a server" if self.model.server else self.model.precision
        untrained = ", untrained" if self.model.untrained else ""
        return f"{self.model.name} (revision {self.revision[:10]}, {where}{untrained})"

    @property
    def facts(self) -> dict[str, Any]:
        """What the results say of the model."""
        further = {"parameters": self.model.known_parameters, "precision": self.precision_reason}
        if self.has_sampled:
            further["decoding"] = "sampled, not greedy: the server was not asked for temperature 0"
        return {"model": self.description} | {name: f for name, f in further.items() if f}

    @cached_property
    def loaded(self) -> "Loaded":
        from dualicl.llm.loading import load
        from dualicl.nn.devices import device_name, take_device

        loaded = load(self.model, take_device(self.setup.device))
        self.device_name = device_name(loaded.network.device)
        return loaded

    @cached_property
    def backend(self) -> "Local | Served":
        if not (server := self.model.server):
            from dualicl.llm.local import Local

            return Local(self.loaded)
        from dualicl.llm.server import RequestBudget, Served

        counts = _lock_path(self.model, self.setup).with_suffix(".json")
        return Served(self.model, RequestBudget(counts, self.setup.run, server.max_requests))

    def ask(self, requests: Sequence[Request]) -> list[Reply | None]:
        """None for a request that does not fit the model's context."""
        if new := [request for request in dict.fromkeys(requests) if self._is_open(request)]:
            version = {"version": VERSION}
            self.backend.serve(new, lambda r, reply: self.replies.keep(r, reply | version))
        replies = [self.fitting(self.replies.get(request)) for request in requests]
        self.has_sampled |= any(reply and "sampled" in reply for reply in replies)
        return replies

    def _is_open(self, request: Request) -> bool:
        """Unasked; or refused, or perhaps cut, by a server that has more room now."""
        reply = self.replies.get(request)
        if reply is None or is_outdated(request, reply):
            return True
        room = min(reply.get("length", math.inf), self.model.context or 0)
        return reply.get("context", math.inf) < room

    def fitting(self, reply: Reply | None) -> Reply | None:
        fits = reply and "length" in reply and reply["length"] <= (self.model.context or math.inf)
        return reply if fits else None


def _is_cpu(wanted: str) -> bool:
    if wanted != "auto":
        return wanted == "cpu"
    from dualicl.nn.cuda_support import usable_gpus

    return not usable_gpus()


def _locks(setup: Setup) -> Path:
    return setup.store / store.LOCKS.name


def _lock_path(model: Model, setup: Setup) -> Path:
    return _locks(setup) / f"server-{digest(model.server and model.server.url)[:16]}"


@contextmanager
def turn_to_ask(model: Model, setup: Setup) -> Iterator[CachedClient]:
    """Jobs take turns at a server: its limits hold for the run, and no two ask the same thing."""
    with lock_at(_lock_path(model, setup)) if model.server else nullcontext():
        yield CachedClient(model, setup)

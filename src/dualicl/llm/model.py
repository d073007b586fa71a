"""Which language model to ask, and where it runs. No torch, so the planner can read it."""

import math
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue
from pydantic.json_schema import SkipJsonSchema
from safetensors import SafetensorError, safe_open

from dualicl.core import extras
from dualicl.core.context import Context
from dualicl.core.spec import BadKeyError, Count, Natural, Positive, Spec, Unkeyed
from dualicl.usercode.files import UserFile, locate, user_file

#: Assumed, for estimates of cost, of a model whose files and name do not give its size.
USUAL_PARAMETERS = 300_000_000
_GPT2_MILLIONS = {
    "distilgpt2": 82,
    "gpt2": 124,
    "gpt2-medium": 355,
    "gpt2-large": 774,
    "gpt2-xl": 1558,
}


def _address(url: str) -> str:
    parts = urlsplit(url)
    if "@" in url or parts.query:
        # The address is written into the store, so it must hold no secret; nor may this message.
        raise ValueError("must hold no password, key or query; the key comes from key_variable")
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError(f"expected an address such as http://localhost:8000/v1, got {url!r}")
    return url.rstrip("/")


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
        raise ValueError("is the name of an environment variable, in capitals, and not the key")
    return name


class Server(Spec):
    """An OpenAI-compatible server. Its address is in no cache key, so a new port costs nothing."""

    #: Its address, such as ``http://localhost:8000/v1``. It is never taken from the environment.
    url: Annotated[str, AfterValidator(_address), Unkeyed]
    #: Whether it returns a prompt's log-probabilities (``echo``), as vLLM does. Without them,
    #: options are chosen by `generate`, and experiments that need them are left out.
    logprobs: bool = False
    #: Further fields of each request, such as ``{reasoning_effort: low}``. `null` removes one of
    #: ours.
    options: dict[str, JsonValue] = {}  # noqa: RUF012 (pydantic copies defaults)
    #: The environment variable that holds the API key, which is sent to `url` and written nowhere.
    key_variable: Annotated[str, AfterValidator(_variable), Unkeyed] = "OPENAI_API_KEY"
    #: How many requests are sent at a time. Jobs that share a store take turns at a server.
    concurrency: Annotated[Count, Field(le=256), Unkeyed] = 4
    #: The most requests of one run, retries included. There the job stops, and the next run goes
    #: on.
    max_requests: Annotated[Natural, Unkeyed] = 10_000
    #: How often to try again after status 408, 409, 429 or 5xx, a time-out, or a response that is
    #: empty or was aborted.
    retries: Annotated[Natural, Field(le=20), Unkeyed] = 6
    #: Seconds to wait for a response.
    timeout: Annotated[Positive, Unkeyed] = 120.0
    #: Seconds before the first retry. Waits then double, or follow the server's ``Retry-After``, up
    #: to two minutes.
    backoff: Annotated[Positive, Unkeyed] = 1.0


def _address_alone(given: Any) -> Any:
    return {"url": given} if isinstance(given, str) else given


class Model(Spec):
    """A language model. In a predictor, keys without a `name` change the study's model."""

    #: Its name on the Hugging Face hub or on the server, or a folder. Only safetensors weights are
    #: loaded, and none of the model's own code.
    name: str = Field(min_length=1)
    #: A branch or commit. A branch stays at the commit in your Hugging Face cache. With a server,
    #: change it when other weights go behind the same name.
    revision: str = Field("main", min_length=1)
    #: Whether written answers are asked for in a chat, rather than as a completion. By default,
    #: `true` on a server, and for names that hold "instruct" or "chat" or end in "-it".
    chat: bool = False
    #: The most tokens that it reads. Some servers cut a long prompt silently, so give the limit
    #: that yours was started with. By default, the model's own; required with a server.
    context: Count | None = None
    #: `auto` is bfloat16 where the device has it and a check against float32 passes, but never for
    #: symbols, classes or `fine_tuned`. By default, `float32`; at `paper` scale `bfloat16`, except
    #: for `fine_tuned`.
    precision: Literal["float32", "bfloat16", "float16", "auto"] = "float32"
    #: Use the same architecture with random weights, as a control. Not with a server.
    untrained: bool = False
    #: Ask this server, instead of running the model here.
    server: Annotated[Server, BeforeValidator(_address_alone)] | None = None
    #: Filled in by planning, if `name` is a folder.
    folder: SkipJsonSchema[UserFile | None] = None

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        name, served = values.get("name"), values.get("server") is not None
        if context is None or not isinstance(name, str) or not name:
            return values
        extras.require("llm", *(["openai"] if served else ["transformers", "accelerate"]))
        if served:
            if values.get("context") is None:
                raise BadKeyError(
                    "context", "missing; some servers cut a long prompt silently, so give its limit"
                )
            if values.get("untrained"):
                raise BadKeyError("untrained", "a server's model cannot be untrained")
        elif (context.folder / name).exists() or not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name):
            try:
                folder = locate(name, context)
            except ValueError as error:
                raise BadKeyError("name", f"is no name on the hub, and {error}") from None
            if not (folder / "config.json").is_file():
                raise BadKeyError("name", f"{folder} has no config.json, so it holds no model")
            # No loader reads hidden files, and the digest names the model's kept replies.
            files = user_file(folder, None, hidden=False)
            values |= {"name": folder.resolve().name, "folder": files}
        defaults: dict[str, Any] = {
            "chat": served or bool(re.search(r"(?i)instruct|chat|-it$", values["name"]))
        }
        if context.scale == "paper" and not served:
            defaults["precision"] = "bfloat16"
        return defaults | values

    @property
    def title(self) -> str:
        return self.name.rpartition("/")[2] + (", untrained" if self.untrained else "")

    @property
    def bytes_per_parameter(self) -> int:
        return 4 if self.precision in ("float32", "auto") else 2

    @property
    def counted_parameters(self) -> int | None:
        folder = (
            Path(self.folder.location)
            if self.folder
            else _downloaded_folder(self.name, self.revision)
        )
        return _counted_parameters(folder) if folder and not self.server else None

    @property
    def known_parameters(self) -> int | None:
        return self.counted_parameters or _stated_parameters(self.name)

    @property
    def parameters(self) -> int:
        """From its files if they are at hand, or else from its name, or else a guess."""
        return self.known_parameters or USUAL_PARAMETERS

    @property
    def remarks(self) -> tuple[str, ...]:
        if self.server or self.known_parameters:
            return ()
        return (
            f"The size of {self.name} is unknown until it is downloaded, so its time and memory "
            f"are guessed for {USUAL_PARAMETERS / 1e9:g}B parameters. Before a run on a cluster, "
            f"fetch it with: hf download {self.name}",
        )


def with_study_model(given: Any, context: Context | None) -> Any:
    """A name stands for a model. Keys without a name change the study's model."""
    keys, study = (
        {"name": m} if isinstance(m, str) else m for m in (given, context and context.model)
    )
    if isinstance(keys, dict) and "name" not in keys and context:
        if not isinstance(study, dict):
            raise ValueError("missing; name one here, or for the whole study with the key 'model'")
        return study | keys
    return keys


def without_auto_precision(given: Any, context: Context | None) -> Any:
    """For work that bfloat16 spoils even where it passes the check on ordinary text."""
    keys = with_study_model(given, context)
    is_auto = isinstance(keys, dict) and keys.get("precision") == "auto"
    return keys | {"precision": "float32"} if is_auto else keys


AnyModel = Annotated[
    Model, BeforeValidator(lambda given, info: with_study_model(given, info.context))
]


def _counted_parameters(folder: Path) -> int | None:
    """From the headers of its weights, if they are there and whole."""
    total = 0
    with suppress(SafetensorError, OSError):
        for path in folder.glob("model*.safetensors"):
            with safe_open(path, framework="numpy") as file:
                names = file.keys()
                total += sum(math.prod(file.get_slice(name).get_shape()) for name in names)
        return total or None
    return None


def _downloaded_folder(name: str, revision: str) -> Path | None:
    """Its folder in the Hugging Face cache."""
    with suppress(ImportError, ValueError):
        from huggingface_hub import try_to_load_from_cache

        config = try_to_load_from_cache(name, "config.json", revision=revision)
        return Path(config).parent if isinstance(config, str) else None
    return None


def _stated_parameters(name: str) -> int | None:
    """In its name, such as 135M or 8x7B."""
    title = name.rpartition("/")[2]
    if found := re.search(r"(?i)(?:(\d+)x)?(\d+(?:\.\d+)?)([mb])(?![a-z])", title):
        unit = 10**6 if found[3].lower() == "m" else 10**9
        return math.ceil(int(found[1] or 1) * float(found[2]) * unit)
    return _GPT2_MILLIONS[title] * 10**6 if title in _GPT2_MILLIONS else None

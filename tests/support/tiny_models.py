"""Language models of a few thousand random weights, with a token for each byte."""

from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

from dualicl.core.context import Context
from dualicl.llm.loading import load
from dualicl.llm.model import Model

SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"
_SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
_LLAMA = _SIZES | {"intermediate_size": 48, "num_key_value_heads": 2}
FAMILIES = {
    "llama": _LLAMA | {"max_position_embeddings": 2000},
    "gpt2": _SIZES | {"max_position_embeddings": 2000},
    "qwen2": _LLAMA | {"max_position_embeddings": 2000},
    "mistral": _LLAMA | {"max_position_embeddings": 2000, "sliding_window": 40},
    "bloom": _SIZES,
}


def write_model(family="llama", folder="tiny", seed=0, merges=()):
    alphabet = ["<s>", *sorted(pre_tokenizers.ByteLevel.alphabet()), *map("".join, merges)]
    core = Tokenizer(models.BPE({token: n for n, token in enumerate(alphabet)}, list(merges)))
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    core.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    transformers.PreTrainedTokenizerFast(tokenizer_object=core, eos_token="<s>").save_pretrained(
        folder
    )
    sizes = {"vocab_size": len(alphabet), "initializer_range": 0.3, **FAMILIES[family]}
    config = transformers.AutoConfig.for_model(family, bos_token_id=0, eos_token_id=0, **sizes)
    torch.manual_seed(seed)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return f"./{folder}"


def loaded(name, device="cpu", **keys):
    load.cache_clear()
    model = Model.model_validate({"name": name, **keys}, context=Context(folder=Path.cwd()))
    return load(model, torch.device(device))

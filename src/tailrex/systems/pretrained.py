"""Hugging Face encoders: fetch one to train from, and rebuild one from what a model folder holds."""

import json
from typing import Any

from torch import Tensor

from tailrex.errors import InputError
from tailrex.formats.hub_models import load_weights
from tailrex.nn.spans import Spans


def fetch(name: str) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The encoder's settings and tokenizer, ready for JSON, and its weights."""
    import transformers

    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model = load_weights(transformers.AutoModel, name)
        described = {"config": model.config.to_dict(), "tokenizer": json.loads(tokenizer.backend_tokenizer.to_str())}
    except (OSError, ValueError, AttributeError) as error:
        cause = f"the encoder {name!r} cannot be loaded ({str(error).splitlines()[0]})"
        raise InputError(cause, "Give --encoder a Hugging Face name or folder with safetensors weights.") from None
    if model.config.is_encoder_decoder:
        raise InputError(f"{name!r} is an encoder-decoder", "Give --encoder a model like BERT or RoBERTa.")
    described["config"].pop("_name_or_path", None)
    return described, model.state_dict()


def spans(described: dict[str, Any]) -> Spans:
    """With random weights, and without reaching for the network."""
    import transformers
    from tokenizers import Tokenizer

    config = transformers.AutoConfig.for_model(**described["config"])
    # On sentences this short a CPU spends more on fused attention, or on dropout within it, than on all the products.
    config.attention_probs_dropout_prob = 0.0
    model = transformers.AutoModel.from_config(config, attn_implementation="eager", trust_remote_code=False).float()
    return Spans(model, Tokenizer.from_str(json.dumps(described["tokenizer"])))

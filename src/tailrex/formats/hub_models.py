"""Hugging Face models, by name or folder."""

from pathlib import Path
from typing import Any


def load_weights(model_class: Any, name: str, revision: str | None = None, **options: Any) -> Any:
    """`from_pretrained`, from safetensors alone and with none of the repository's code."""
    from transformers.utils import cached_file

    if not Path(name).is_dir():
        # Given a branch without safetensors, transformers asks the Hub to open a pull request that converts it.
        revision = Path(str(cached_file(name, "config.json", revision=revision))).parent.name
    return model_class.from_pretrained(
        name, revision=revision, trust_remote_code=False, use_safetensors=True, **options
    )


def max_tokens(config: Any, limit: int) -> int:
    """What a model reads at once, up to `limit`. Some state no length, or -1, and RoBERTa reserves two positions."""
    stated = getattr(config, "max_position_embeddings", None) or 0
    return min(stated - 2, limit) if stated > 2 else limit

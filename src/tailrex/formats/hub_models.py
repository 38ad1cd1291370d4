"""Hugging Face models, by name or folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def load_weights(model_class: Any, name: str, revision: str | None = None, **options: Any) -> Any:
    """`from_pretrained`, from safetensors alone and with none of the repository's code."""
    from transformers.utils import cached_file

    if not Path(name).is_dir():
        # Given a branch without safetensors, transformers asks the Hub to open a pull request that converts it.
        revision = Path(str(cached_file(name, "config.json", revision=revision))).parent.name
    with _without_bars():
        return model_class.from_pretrained(
            name, revision=revision, trust_remote_code=False, use_safetensors=True, **options
        )


@contextmanager
def _without_bars() -> Iterator[None]:
    """Transformers draws one for each load, even into a log file. The caller's own setting is put back."""
    from transformers.utils import logging

    shown = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if shown:
            logging.enable_progress_bar()


def max_tokens(config: Any, limit: int) -> int:
    """What a model reads at once, up to `limit`. Some state no length, or -1, and RoBERTa reserves two positions."""
    stated = getattr(config, "max_position_embeddings", None) or 0
    return min(stated - 2, limit) if stated > 2 else limit

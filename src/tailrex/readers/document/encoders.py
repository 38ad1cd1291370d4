"""A Hugging Face encoder with its tokenizer: fetched by name, or rebuilt from what a model folder holds."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from tokenizers import Tokenizer, normalizers
from torch import Tensor

from tailrex.formats.hub_models import load_weights, max_tokens

_DESCRIPTION_TOKENS = 64
_FILES = ("config.json", "tokenizer_config.json", "tokenizer.json", "model.safetensors")


class Encoder(NamedTuple):
    model: Any
    tokenizer: Tokenizer

    @property
    def ends(self) -> list[int]:
        """The ids that open and close a passage."""
        return self.tokenizer.encode("").ids

    @property
    def positions(self) -> int:
        """The tokens that it takes at once, up to 512."""
        return max_tokens(self.model.config, 510) + 2

    @torch.no_grad()
    def meanings(self, texts: Sequence[str]) -> Tensor:
        """[texts, width] of unit length: the mean of each text's token vectors."""
        rows = [
            torch.tensor(each.ids[: min(_DESCRIPTION_TOKENS, self.positions - 2)])
            for each in self.tokenizer.encode_batch(list(texts))
        ]
        means = torch.zeros(len(rows), self.model.config.hidden_size, device=self.model.device)
        for length in set(map(len, rows)):
            alike = [row for row, ids in enumerate(rows) if len(ids) == length]
            ids = torch.stack([rows[row] for row in alike]).to(self.model.device)
            means[alike] = self.model(input_ids=ids).last_hidden_state.mean(1)
        return torch.nn.functional.normalize(means)

    def described(self) -> dict[str, Any]:
        """All but the weights, ready for JSON."""
        config = {key: value for key, value in self.model.config.to_dict().items() if key != "_name_or_path"}
        return {"config": config, "tokenizer": json.loads(self.tokenizer.to_str())}


def fetch_encoder(name: str, revision: str | None = None) -> Encoder:
    """Its weights are rounded to 16 bits, as a model folder stores them."""
    import transformers

    if revision:
        # The cache answers for a commit's files by itself, where loading by name would ask the Hub each time.
        files = [transformers.utils.cached_file(name, each, revision=revision) for each in _FILES]
        name = str(Path(str(files[0])).parent)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False).backend_tokenizer
    model = load_weights(transformers.AutoModel, name)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    if tokenizer.normalizer is not None:
        tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), tokenizer.normalizer])
    return Encoder(_without_pooler(model).half().float().eval(), tokenizer)


def rebuild_encoder(described: dict[str, Any]) -> Encoder:
    """With random weights, and without reaching for the network."""
    import transformers

    model = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(**described["config"]))
    return Encoder(_without_pooler(model).float().eval(), Tokenizer.from_str(json.dumps(described["tokenizer"])))


def _without_pooler(model: Any) -> Any:
    if hasattr(model, "pooler"):
        model.pooler = None
    return model

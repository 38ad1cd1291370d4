"""`general`, the shipped model: an encoder from the Hub, and our trained weights in the package."""

import copy
import json
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from tailrex.data.documents import Relation
from tailrex.errors import InputError
from tailrex.progress import log
from tailrex.readers.document.catalogue import Catalogue, default_relations
from tailrex.readers.document.encoders import Encoder, fetch_encoder
from tailrex.readers.document.network import Network
from tailrex.readers.document.reader import DocumentReader
from tailrex.readers.document.weights import read_difference, write_difference

SHIPPED = Path(__file__).with_name("shipped")
_SETTINGS, _WEIGHTS = "general.json", "general.weights"


def load_general(device: torch.device, encoder: str | None = None, folder: Path = SHIPPED) -> DocumentReader:
    """`encoder` may be a folder with `general`'s own encoder. Any other gives a reader that is still untrained."""
    settings = json.loads((folder / _SETTINGS).read_bytes())
    name, revision = settings["encoder"], settings["revision"]
    try:
        fetched = fetch_encoder(name, revision) if encoder in (None, name) else fetch_encoder(str(encoder))
    except (OSError, ValueError, AttributeError) as error:
        cause = f"the encoder {encoder or name!r} cannot be loaded ({str(error).splitlines()[0]})"
        remedy = f"Connect once to download it, give --encoder a local folder that holds {name}, or use --preset fast."
        raise InputError(cause, remedy) from None

    pretrained = torch.allclose(_fingerprint(fetched), torch.tensor(settings["fingerprint"]), atol=1e-3)
    defaults = default_relations()
    known = [*defaults, *(Relation(*each) for each in settings["further_relations"])] if pretrained else []
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        network = Network(copy.deepcopy(fetched.model), len(known), **settings["network"] if pretrained else {})
    if pretrained:
        network.load_state_dict(read_difference(folder / _WEIGHTS, _published(fetched)))
    else:
        log.info("%s is not the encoder of general, so the reader learns from your facts alone", encoder)
    network = network.half().float().to(device).eval()  # as a model folder stores it
    nothing = torch.zeros(0, 2 * network.size + 1, device=device)
    return DocumentReader(network, fetched, Catalogue(known), [], nothing).with_relations(defaults)


def write_general(
    folder: Path, network: Network, encoder: Encoder, relations: list[Relation], record: dict[str, Any]
) -> None:
    """`encoder` is as it was published, and `record` has its `encoder` name and `revision`, and the `withheld` ids."""
    folder.mkdir(parents=True, exist_ok=True)
    write_difference(folder / _WEIGHTS, network.state_dict(), _published(encoder))
    settings = record | {
        "fingerprint": _fingerprint(encoder).tolist(),
        "network": {"size": network.size, "tagger_layers": network.tagger_layers},
        "further_relations": [
            ["", ""] if each.id in record["withheld"] else [each.id, each.name]
            for each in relations[len(default_relations()) :]
        ],
    }
    (folder / _SETTINGS).write_text(json.dumps(settings), "utf-8")


def _published(encoder: Encoder) -> dict[str, Tensor]:
    return {f"encoder.{name}": each for name, each in encoder.model.state_dict().items()}


def _fingerprint(encoder: Encoder) -> Tensor:
    """A few of its last weights, by which a copy in a folder is known."""
    return [each for each in encoder.model.parameters() if each.dim() == 1][-1].detach()[:16].cpu()

"""Assemble the readout of our own presets from whichever side inputs there are."""

from collections.abc import Callable
from functools import cache

from torch import nn

from tailrex.embeddings.graph import Graph
from tailrex.embeddings.knowledge import Knowledge
from tailrex.nn import clues
from tailrex.nn.joint import JointReadout
from tailrex.nn.mentions import Names
from tailrex.nn.tokens import TokenEmbedding
from tailrex.systems import pretrained
from tailrex.systems.settings import Preset


def joint_readouts(preset: Preset, knowledge: Knowledge) -> Callable[[int, TokenEmbedding], JointReadout]:
    """Makes a readout for each member of a committee, given its encoder's size and tokens."""
    arrays = knowledge.arrays

    @cache
    def graph() -> Graph:
        return Graph(arrays["graph"], len(knowledge.entities) + 1, len(knowledge.graph_relations))

    # The members share those that have no weights.
    makers: dict[str, tuple[bool, Callable[[], clues.Clue]]] = {
        "types": (bool(knowledge.types), lambda: clues.Types(knowledge, preset.type_size)),
        "entities": ("entity_vectors" in arrays, cache(lambda: clues.EntityVectors(knowledge))),
        "prototypes": ("entity_vectors" in arrays, cache(lambda: clues.NearestPrototypes(knowledge))),
        "frequencies": ("cooccurrence" in arrays, cache(lambda: clues.Frequencies(knowledge))),
        "profiles": ("graph" in arrays, cache(lambda: clues.Profiles(graph(), len(knowledge.relations)))),
        "paths": ("rules" in arrays, lambda: clues.Paths(graph(), knowledge)),
        "transe": ("transe" in arrays, cache(lambda: clues.Translations(knowledge))),
        "peers": ("graph_peers" in arrays, cache(lambda: clues.Peers(graph(), knowledge))),
    }

    def readout(size: int, tokens: TokenEmbedding) -> JointReadout:
        mentions: dict[str, nn.Module] = {"names": Names(tokens)} if "names" in preset.clues else {}
        if knowledge.transformer:
            mentions["spans"] = pretrained.spans(knowledge.transformer)
        return JointReadout(
            knowledge,
            size,
            preset.hidden,
            preset.dropout,
            clues={name: make() for name, (possible, make) in makers.items() if possible and name in preset.clues},
            mentions=mentions,
            share=preset.share_relations,
            shortcut=preset.shortcut,
            pooled_text=preset.pooled_text,
        )

    return readout

"""Build the network that a preset describes."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from tailrex.data.folds import Folds
from tailrex.data.matching import joins_numbered
from tailrex.embeddings.knowledge import Knowledge
from tailrex.errors import InputError
from tailrex.nn.aggregators import Aggregator, AtLeastOne, MostConfident, NoisyOr, Pooled
from tailrex.nn.attention import Attention, SelectiveAttention, SharedAttention, TypedAttention
from tailrex.nn.class_embeddings import FreeNodes, GraphSage, TreeConvolution
from tailrex.nn.committee import Committee
from tailrex.nn.convolution import Convolution
from tailrex.nn.dropout import Dropout
from tailrex.nn.hierarchy import BilinearScore, DotScore, LiteralScore, TreeAttention
from tailrex.nn.lexical import LexicalFeatures
from tailrex.nn.linear import Linear
from tailrex.nn.network import Network
from tailrex.nn.readouts import NetworkFusion, SoftmaxReadout, WeightedFusion
from tailrex.nn.recurrent import Gru, WordAttentionGru
from tailrex.nn.sides import Branch, MutualFeatures, PrototypeFeatures, TypeFeatures, layers
from tailrex.nn.tokens import TokenEmbedding
from tailrex.systems.joint import joint_readouts
from tailrex.systems.settings import TREE_AGGREGATORS, Preset, Side

EncoderFactory = Callable[[TokenEmbedding], nn.Module]
"""Makes a user's own encoder: a module with a `size`, whose `forward` maps `Sentences` to [S, size]."""

_MOST_WEIGHTS, _ROWS_PER_PAIR = 2**25, 256
_SENTENCE_CHOOSERS = {"one": AtLeastOne, "confident": MostConfident, "noisy-or": NoisyOr, "pooled": Pooled}


def build_network(preset: Preset, knowledge: Knowledge, custom: EncoderFactory | None = None) -> Network | Committee:
    if preset.aggregator != "joint":
        return _network(preset, knowledge, _encoder(preset, knowledge, _tokens(preset, knowledge), custom))
    members, readout = [], joint_readouts(preset, knowledge)
    for _ in range(preset.members):
        tokens = _tokens(preset, knowledge)
        encoder = _encoder(preset, knowledge, tokens, custom)
        members.append(Network(encoder, readout(encoder.size, tokens)))  # type: ignore[arg-type]
    if len(members) == 1:
        return members[0]
    pairs, facts = knowledge.arrays["pairs"], knowledge.arrays["facts"]
    unrelated = pairs[~joins_numbered(pairs, np.concatenate([facts, knowledge.reviewed[:, :3]])[:, [0, 2]])]
    return Committee(members, Folds(unrelated, len(members)))


def _tokens(preset: Preset, knowledge: Knowledge) -> TokenEmbedding:
    return TokenEmbedding(len(knowledge.vocabulary), preset.word_size, preset.place_size, preset.max_length)


def _network(preset: Preset, knowledge: Knowledge, encoder: nn.Module) -> Network:
    aggregator = _aggregator(preset, knowledge, encoder.size)  # type: ignore[arg-type]
    sides: dict[str, nn.Module] = {side: _side(side, preset, knowledge) for side in preset.sides}
    if not sides:
        return Network(encoder, SoftmaxReadout(aggregator))
    if preset.fusion == "network" and isinstance(aggregator, Attention):
        return Network(encoder, NetworkFusion(aggregator, sides, len(knowledge.relations)))
    return Network(encoder, WeightedFusion(aggregator, sides, len(knowledge.relations)))


def _encoder(preset: Preset, knowledge: Knowledge, tokens: TokenEmbedding, custom: EncoderFactory | None) -> nn.Module:
    match preset.encoder:
        case "lexical":
            relations, pairs = len(knowledge.relations), len(knowledge.arrays["pairs"])
            return LexicalFeatures(
                min(preset.feature_rows, _MOST_WEIGHTS // relations, _ROWS_PER_PAIR * pairs), relations
            )
        case "cnn" | "pcnn":
            return Convolution(tokens, preset.units, segments=3 if preset.encoder == "pcnn" else 1)
        case "gru":
            return Gru(tokens, preset.units)
        case "bgwa":
            return WordAttentionGru(tokens, preset.units)
    if custom is None:
        raise InputError("this model has an encoder of your own", "Pass its class as `encoder`, from Python.")
    return custom(tokens)


def _aggregator(preset: Preset, knowledge: Knowledge, size: int) -> Aggregator:
    relations = len(knowledge.relations)
    if preset.aggregator in TREE_AGGREGATORS:
        return _tree_attention(preset, knowledge, size)
    match preset.aggregator:
        case "att":
            return SelectiveAttention(size, relations, preset.dropout)
        case "shared-att":
            return SharedAttention(size, relations, preset.dropout)
        case "dpen":
            return TypedAttention(size, relations, preset.dropout, len(knowledge.types) + 1, preset.type_size)
    linear = nn.Sequential(Dropout(preset.dropout), Linear(size, relations))
    return _SENTENCE_CHOOSERS[preset.aggregator](nn.Identity() if preset.encoder == "lexical" else linear)


def _tree_attention(preset: Preset, knowledge: Knowledge, size: int) -> TreeAttention:
    tree = knowledge.tree
    ancestors = torch.from_numpy(tree.ancestors[-1:] if preset.leaves_only else tree.ancestors)
    if preset.aggregator == "hatt":
        free = FreeNodes(torch.randn(len(tree.nodes), size) * size**-0.5)
        return TreeAttention(size, ancestors, preset.dropout, free, DotScore(), weigh_levels=False)

    leaves = knowledge.arrays.get("relation_vectors")
    start = torch.randn(len(tree.nodes), preset.transe_size if leaves is None else leaves.shape[1])
    if leaves is not None:  # NA, and a branch without any vector, keep their random start
        means = torch.from_numpy(
            tree.means(leaves / max(np.sqrt(np.mean(leaves**2)), 1e-9), np.count_nonzero(leaves, axis=1) > 0)
        )
        start = torch.where(means.any(1, keepdim=True), means, start)
    graph = TreeConvolution if preset.aggregator == "katt" else GraphSage
    nodes = graph(start, torch.from_numpy(tree.parents)) if preset.graph_steps else FreeNodes(start)
    score = (LiteralScore if preset.query_score == "literal" else BilinearScore)(size, nodes.size, len(ancestors))
    return TreeAttention(size, ancestors, preset.dropout, nodes, score, weigh_levels=preset.aggregator == "katt")


def _side(side: Side, preset: Preset, knowledge: Knowledge) -> nn.Module:
    relations = len(knowledge.relations)
    if side == "types":
        types = TypeFeatures(len(knowledge.types) + 1, preset.type_size)
        dropout = Dropout(preset.dropout if preset.fusion == "network" else 0)
        return Branch(types, dropout, layers([types.size, *preset.type_layers, relations]))
    features: MutualFeatures | PrototypeFeatures = MutualFeatures(knowledge.arrays["entity_vectors"])
    if side == "prototypes":
        features = PrototypeFeatures(knowledge, cosine=preset.prototype_measure == "cosine")
    return Branch(features, layers([features.size, *preset.prototype_layers, relations]))

"""Parts of the network against slow, literal forms."""

import warnings

import numpy as np
import pytest
import torch

from tailrex.data.tree import RelationTree
from tailrex.nn.class_embeddings import GraphSage, TreeConvolution
from tailrex.nn.dropout import Dropout
from tailrex.nn.recurrent import Gru
from tailrex.nn.tokens import TokenEmbedding
from tailrex.training.latent import covering_labels
from tests.kernels.test_piecewise import MAX_LENGTH, WORDS, random_sentences
from tests.marked import bags_of


def batch_of(model, bags):
    return next(model.dataset(bags).scoring_batches())


@pytest.mark.parametrize("name", ["pcnn-att", "pa-trp", "pcnn-hatt", "pcnn-katt", "lekan", "dpen", "soft-label"])
def test_a_score_is_the_softmax_of_the_bag_pooled_with_that_relations_query(name, trained, materials):
    network, batch = trained(name).network, batch_of(trained(name), materials.valid)
    vectors = network.encode(batch)
    columns = [
        network.readout.logits(vectors, batch, torch.full((len(batch),), relation))[0].softmax(1)[:, relation]
        for relation in range(1, len(trained(name).relations) + 1)
    ]
    torch.testing.assert_close(network(batch).pair, torch.stack(columns, 1))


def test_selective_attention_is_equations_11_to_13(trained, materials):
    network, batch = trained("pcnn-att").network, batch_of(trained("pcnn-att"), materials.valid.select(np.array([0])))
    attention, vectors = network.readout.aggregator, network.encode(batch)
    weights = (vectors @ attention.diagonal.diag() @ attention.classifier.weight[3]).softmax(0)
    torch.testing.assert_close(
        attention.bag_logits(vectors, batch, torch.tensor([3]))[0], attention.classifier(weights @ vectors)
    )


def test_graphsage_equals_pytorch_geometric():
    with warnings.catch_warnings(action="ignore"):
        from torch_geometric.nn import SAGEConv

    tree = RelationTree.of(["NA", "/a/b/c", "/a/b/d", "/a/e/f", "/g/h/i"], {})
    ours = GraphSage(torch.randn(len(tree.nodes), 6), torch.from_numpy(tree.parents))
    links = [(child, parent) for child, parent in enumerate(tree.parents) if parent >= 0]
    edges = torch.tensor([*links, *(link[::-1] for link in links), *((n, n) for n in range(len(tree.nodes)))]).T
    layers = [ours.vectors]
    for step in ours.steps:
        theirs = SAGEConv(6, 6, aggr="mean", root_weight=False)
        theirs.lin_l.load_state_dict(step.state_dict())
        layers.append(theirs(layers[-1], edges).tanh())
    torch.testing.assert_close(ours(), torch.cat(layers, 1))


def test_katts_convolution_tells_a_parent_from_the_mean_of_the_children():
    ours = TreeConvolution(torch.randn(4, 6), torch.tensor([-1, 0, 0, -1]))
    up, hidden = torch.tensor([[0.0] * 4, [1, 0, 0, 0], [1, 0, 0, 0], [0] * 4]), ours.vectors
    for layer in ours.layers:
        hidden = layer(torch.cat([hidden, up @ hidden, up.T @ hidden / 2], 1)).tanh()
    torch.testing.assert_close(ours(), torch.cat([ours.vectors, hidden], 1))


def test_the_gru_reads_each_sentence_as_if_alone():
    encoder, sentences = Gru(TokenEmbedding(WORDS, 4, 2, MAX_LENGTH), 5), random_sentences(300)
    alone = [encoder.gru(encoder.tokens(sentences.part(n, n + 1))[:-1])[1][0] for n in range(len(sentences))]
    torch.testing.assert_close(encoder(sentences), torch.stack(alone))


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.25)(torch.ones(100_000, 8))
    torch.testing.assert_close((dropped == 0).float().mean(0), torch.full((8,), 0.25), atol=0.01, rtol=0)
    assert abs(dropped.mean() - 1) < 0.01
    assert Dropout(0.25).eval()(dropped) is dropped


def test_multir_covers_every_relation_at_the_least_cost(trained):
    batch = batch_of(trained("multir"), bags_of(["[C] x {D}", "[A] x {B}", "[A] y {B}", "[A] z {B}"]))
    logits = torch.tensor([[0.0, 9, 0, 0], [5, 4, 3, 9], [5, 0, 2, 0], [5, 0, 0, 0]])
    gold = torch.tensor([[0, 0, 0, 0], [0, 1, 1, 0]]).bool()
    assert covering_labels(logits, batch, gold).tolist() == [0, 1, 2, 0]


def test_a_transformer_encodes_a_shared_sentence_once(trained):
    model, rows = trained("fast-transformer"), []
    hook = model.network.readout.mentions["spans"].pretrained.register_forward_hook(
        lambda _, __, output: rows.append(len(output.last_hidden_state))
    )
    scores = model.scores(bags_of(["[A] met {B} and C", "[A] met B and {C}", "A met [B] and {C}"]))
    hook.remove()
    assert rows == [1] and len(np.unique(scores[:, 0])) == 3

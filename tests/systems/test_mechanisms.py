"""Each preset's distinguishing mechanism: a probe that holds with it, and fails once it is switched off."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
import torch

from tailrex.data import ragged
from tailrex.data.tree import RARE_GROUP
from tailrex.systems.assembly import build_network
from tailrex.training.objectives import CrossEntropy, Step
from tailrex.training.stages import objective_for
from tests.marked import bags_of, row
from tests.tiny import BAG_PRESETS


class Subject:
    """A trained model, and ways to look at it."""

    def __init__(self, fit, materials, name, settings):
        self.materials, self.refit = materials, lambda on: fit(name, on=on, **settings)
        self.model = self.refit(materials)
        self.network, self.scores = self.model.network, self.model.scores(materials.valid)
        self.batch = next(self.model.dataset(materials.valid.select(np.array([0]))).scoring_batches())

    def scores_change_with(self, **arrays):
        knowledge = replace(self.model.knowledge, arrays=self.model.knowledge.arrays | arrays)
        network = build_network(self.model.preset, knowledge).eval()
        network.load_state_dict(self.network.state_dict())
        return differ(replace(self.model, network=network).scores(self.materials.valid), self.scores)

    def weights(self):
        """[S, K, R] of the largest bag."""
        return self.network.readout.aggregator.weights(self.network.encode(self.batch), self.batch, None).detach()

    def sentence_scores(self):
        return self.network(self.batch, evidence=True).sentence.detach().numpy()

    def learns(self, part):
        """Whether the scores have a gradient for a parameter of this name."""
        named = [value for name, value in self.network.named_parameters() if part in name]
        total = self.network(self.batch).pair.log().sum()
        return bool(named) and any(
            slope is not None and slope.any() for slope in torch.autograd.grad(total, named, allow_unused=True)
        )

    def objective(self, bags=None):
        data = self.model.dataset(bags or self.materials.train)
        return objective_for(self.network, data, np.random.default_rng(0)), data


def differ(left, right):
    return not np.allclose(left, right, rtol=1e-3, atol=1e-7)


def piecewise(s):
    """When a mention ends the sentence, the last third of its vector is empty."""
    vector = s.network.encode(next(s.model.dataset(bags_of(["so [Kari] was born in {Oslo}"])).scoring_batches()))[0]
    return bool(vector.any() and not vector.chunk(3)[2].any())


def attends_by_relation(s):
    return hasattr(s.network.readout.aggregator, "weights") and differ(s.weights()[:, :, 1], s.weights()[:, :, 2])


def takes_best_sentence(s):
    return not differ(s.scores[0], s.sentence_scores().max(axis=0))


def noisy_or(s):
    return not differ(s.scores[0], 1 - (1 - s.sentence_scores().astype(float)).prod(axis=0))


def pools_features(s):
    pooled = s.network.encode(s.batch).sum(0) / len(s.batch.sentences) ** 0.5
    return not differ(s.scores[0], pooled.softmax(0)[1:].detach())


def uses_types(s):
    pairs = s.materials.valid.pairs
    swapped = replace(s.materials.valid, pairs=pairs.set_column(4, "head_types", pairs["tail_types"]))
    return differ(s.model.scores(swapped), s.scores)


def uses_entity_vectors(s):
    vectors = s.model.knowledge.arrays.get("entity_vectors")
    return vectors is not None and s.scores_change_with(entity_vectors=vectors[::-1].copy())


def uses_prototypes(s):
    return s.scores_change_with(facts=s.model.knowledge.arrays["facts"][:, ::-1].copy())


def uses_inner_prototypes(s):
    return s.network.readout.sides["prototypes"][0].size > len(s.model.knowledge.relations) + 1


def shares_attention_in_a_branch(s):
    """Relations under one top node weigh the sentences alike on that level, and others do not."""
    weights, top = s.weights()[:, 0], s.model.knowledge.tree.ancestors[0]
    weights, sibling = weights / weights.sum(0), np.flatnonzero(top == np.bincount(top).argmax())
    same = torch.allclose(weights[:, sibling[0]], weights[:, sibling[1]], rtol=0, atol=1e-7)
    return same and not torch.allclose(weights[:, sibling[0]], weights[:, 0], rtol=0, atol=1e-7)


def merges_branches(s):
    return any(path[0] == RARE_GROUP for path in s.model.knowledge.tree.paths)


def starts_from_the_graph(s):
    fewer = s.refit(replace(s.materials, triples=s.materials.triples[:100]))
    return differ(fewer.class_vectors(), s.model.class_vectors())


def queries_see_siblings(s):
    nodes, leaves = s.network.readout.aggregator.nodes, s.model.knowledge.tree.ancestors[-1]
    slopes = torch.autograd.grad(nodes()[leaves[-1]].sum(), nodes.vectors)[0]
    return int(slopes[leaves].any(1).sum()) > 1


def corrects_labels(s):
    logits, gold = torch.tensor([[0.0, 9.0, 0.0], [0.0, 1.0, 0.0]]), torch.tensor([2, 2])
    return s.objective()[0].targets(logits, gold, Step(None, None, 0.9)).tolist() == [1, 2]


def with_false_labels(s):
    """The training bags, and more bags that are labelled with the commonest relation but say something else."""
    bags, relation = s.materials.train, max(s.materials.train.support.items(), key=lambda item: item[1])[0]
    noise = [row(f"[N{n}] once sent a postcard to {{T{n}}}.", relation if n < 3 else "NA") for n in range(60)]
    return type(bags).from_instances(pa.concat_tables([bags.to_instances(), bags_of(noise).to_instances()]))


def cleans_labels(s):
    objective, data = s.objective(with_false_labels(s))
    related = objective.pairs[objective.labels > 0]
    return len(related) > len(data.bags.facts) / 2 and related.max() < len(s.materials.train)


def late_loss(s, objective, data):
    torch.manual_seed(0)
    examples = np.arange(len(objective.pairs))
    batch = data.batch(objective.pairs, *ragged.select(data.bags.offsets, objective.pairs))
    return objective.loss(s.network, Step(batch, examples, 0.9))


def selects_sentences(s):
    """The policy gets a gradient, and a policy that drops everything leaves only the loss of the NA bags."""
    objective, data = s.objective()
    if type(objective) is CrossEntropy:
        return False
    keeping = late_loss(s, objective, data)
    slopes = torch.autograd.grad(keeping, objective.policy.weight)[0]
    torch.nn.init.constant_(objective.policy.bias, -30)
    return bool(slopes.any() and late_loss(s, objective, data) < keeping / 2)


def is_a_perceptron(s):
    """Its loss is a margin, so doubling the weights doubles it."""
    objective, data = s.objective()
    before = late_loss(s, objective, data).item()
    s.network.encoder.weights.weight.data *= 2
    return before > 0 and not differ(late_loss(s, objective, data).item(), 2 * before)


def relabels_sentences(s):
    """Of two sentences labelled 1, the one that looks unrelated becomes NA, though not when it is alone."""
    objective, _ = s.objective()
    if not hasattr(objective, "relabel"):
        return False
    batch = next(s.model.dataset(bags_of(["[A] x {B}", "[C] x {D}", "[C] y {D}"])).scoring_batches())
    logits, gold = (
        torch.full((3, len(s.model.knowledge.relations)), -9.0),
        torch.zeros(2, len(s.model.knowledge.relations)),
    )
    logits[:, :2], gold[:, 1] = torch.tensor([[1.0, 0], [1, 0], [0, 1]]), 1
    return objective.relabel(logits.log_softmax(1), torch.ones(3).long(), batch, gold.bool()).tolist() == [1, 0, 1]


def uses_the_graph(s):
    graph = s.model.knowledge.arrays.get("graph")
    return graph is not None and s.scores_change_with(graph=graph[:10])


def spares_unrelated_pairs(s):
    """A pair that trained one member as unrelated is scored by the other alone."""
    members, negative = getattr(s.network, "members", []), s.materials.train.select(np.array([70]))
    alone = [replace(s.model, network=member).scores(negative) for member in members]
    return sum(not differ(scores, s.model.scores(negative)) for scores in alone) == 1


def without(probe):
    def lacks(s):
        return not probe(s)

    lacks.__name__ = f"not_{probe.__name__}"
    return lacks


def learns(part):
    def probe(s):
        return s.learns(part)

    probe.__name__ = f"learns_{part}"
    return probe


CNN, PCNN, ATT, ONE = {"encoder": "cnn"}, {"encoder": "pcnn"}, {"aggregator": "att"}, {"aggregator": "one"}
PLAIN, NO_SIDES = {"objective": "cross-entropy"}, {"sides": []}
MECHANISMS = {
    "fast": [(uses_the_graph, {"clues": ["names"]}), (spares_unrelated_pairs, {"members": 1})],
    "fast-transformer": [(learns("pretrained.encoder"), None)],
    "pcnn-att": [(piecewise, CNN), (attends_by_relation, {"aggregator": "shared-att"})],
    "cnn-att": [(without(piecewise), PCNN), (attends_by_relation, ONE)],
    "pcnn-one": [(piecewise, CNN), (takes_best_sentence, ATT)],
    "cnn-one": [(without(piecewise), PCNN), (takes_best_sentence, ATT)],
    "gru-att": [(learns("weight_hh"), PCNN)],
    "bgwa": [(learns("relevance"), {"encoder": "gru"}), (learns("directions.1"), {"encoder": "gru"})],
    "pa-trp": [
        (uses_types, {"sides": ["prototypes"]}),
        (uses_prototypes, {"sides": ["types", "mutual"]}),
        (uses_inner_prototypes, {"levels": 1}),
    ],
    "pa-trp-released": [
        (learns("readout.network"), {"fusion": "weighted"}),
        (without(learns("sharpness")), {"prototype_measure": "distance"}),
    ],
    "pa-trp-flat": [(without(uses_inner_prototypes), {"levels": None})],
    "pa-tmr": [
        (uses_entity_vectors, {"sides": ["types"]}),
        (without(uses_prototypes), {"sides": ["prototypes"]}),
        (uses_types, {"sides": ["mutual"]}),
    ],
    "pa-t": [(uses_types, NO_SIDES)],
    "pa-mr": [(uses_entity_vectors, NO_SIDES), (without(uses_types), {"sides": ["types", "mutual"]})],
    "pa-rp": [(uses_prototypes, {"sides": ["mutual"]}), (without(uses_types), {"sides": ["types", "prototypes"]})],
    "pcnn-hatt": [(shares_attention_in_a_branch, ATT)],
    "cnn-hatt": [(shares_attention_in_a_branch, ATT), (without(piecewise), PCNN)],
    "pcnn-katt": [
        (starts_from_the_graph, {"kg_queries": False}),
        (queries_see_siblings, {"graph_steps": False}),
        (learns("level_score"), {"aggregator": "lkatt"}),
    ],
    "cnn-katt": [(learns("level_score"), {"aggregator": "lkatt"}), (without(piecewise), PCNN)],
    "lekan": [
        (shares_attention_in_a_branch, {"leaves_only": True}),
        (merges_branches, {"aggregate_below": 0}),
        (starts_from_the_graph, {"kg_queries": False}),
        (queries_see_siblings, {"graph_steps": False}),
    ],
    "lekan-cnn": [(without(piecewise), PCNN)],
    "lekan-no-hierarchy": [(without(shares_attention_in_a_branch), {"leaves_only": False})],
    "lekan-no-aggregation": [(without(merges_branches), {"aggregate_below": 200})],
    "lekan-no-kg": [(without(starts_from_the_graph), {"kg_queries": True})],
    "lekan-no-graphsage": [(without(queries_see_siblings), {"graph_steps": True})],
    "dpen": [(uses_types, ATT)],
    "soft-label": [(corrects_labels, PLAIN)],
    "cnn-rl": [(selects_sentences, PLAIN)],
    "dsgan": [(cleans_labels, PLAIN)],
    "mintz": [(pools_features, ONE)],
    "multir": [(is_a_perceptron, PLAIN), (takes_best_sentence, {"aggregator": "noisy-or"})],
    "miml-re": [(relabels_sentences, PLAIN), (noisy_or, ONE)],
}


def test_every_preset_has_a_probe():
    assert set(MECHANISMS) == set(BAG_PRESETS)


@pytest.mark.parametrize(
    ("name", "probe", "switched_off"),
    [
        pytest.param(name, *case, id=f"{name}-{case[0].__name__}")
        for name, cases in MECHANISMS.items()
        for case in cases
    ],
)
def test_the_mechanism_works_and_its_absence_shows(name, probe, switched_off, fit, materials):
    assert probe(Subject(fit, materials, name, {}))
    other = Subject(fit, materials, name, switched_off) if switched_off else Subject(fit, materials, "fast", {})
    assert not probe(other)


@pytest.mark.parametrize("name", ["cnn-one", "gru-att", "lekan", "mintz"])
def test_side_inputs_attach_to_any_encoder_and_aggregator(name, fit, materials):
    subject = Subject(fit, materials, name, {"sides": ["types", "mutual", "prototypes"]})
    assert uses_types(subject) and uses_entity_vectors(subject) and uses_prototypes(subject)


def test_lexical_models_read_a_parse_where_the_input_has_one(fit, materials):
    def parsed(paths):
        return bags_of(
            [row(f"[A{n}] and then {{B{n}}}", path) | {"syntax": f">{path}"} for n, path in enumerate(paths)]
        )

    bags = parsed(["x", "y"] * 8)
    model = fit("mintz", epochs=10, on=type(materials)(bags, bags.select(np.arange(0))))
    assert model.predict(parsed(["y", "x"]), 1)["relation"].to_pylist() == ["y", "x"]

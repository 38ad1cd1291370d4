"""A preset: a choice of parts, their sizes, and how to train them."""

from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

Share = Annotated[float, Field(ge=0, le=0.95)]
Side = Literal["types", "mutual", "prototypes"]
Aggregation = Literal[
    "att", "shared-att", "one", "confident", "noisy-or", "pooled", "hatt", "katt", "lkatt", "dpen", "joint"
]
Clue = Literal["names", "types", "entities", "prototypes", "frequencies", "profiles", "paths", "transe", "peers"]
TREE_AGGREGATORS = ("hatt", "katt", "lkatt")


class Preset(BaseModel):
    """The defaults are `pcnn-att`. Sizes that follow from the data are not settings."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    description: str = ""
    """One line for the list of presets."""
    approximation: bool = False
    """The sources leave the system open, or it is simplified here."""

    reader: Literal["bag", "document"] = "bag"
    """With `document`, the pretrained reader says what the text states, and the other settings are its prior's."""
    prior_weight: NonNegativeFloat = 1.5
    """How far that prior moves the score of a fact."""

    encoder: Literal["pcnn", "cnn", "gru", "bgwa", "lexical", "custom"] = "pcnn"
    """How a sentence becomes a vector."""
    aggregator: Aggregation = "att"
    """How a bag's sentences are combined."""
    sides: tuple[Side, ...] = ()
    """Side inputs, which attach to any encoder and aggregator."""
    fusion: Literal["weighted", "network"] = "weighted"
    """How the side inputs join the text."""
    objective: Literal["cross-entropy", "soft-label", "selector", "adversarial", "perceptron", "hard-em"] = (
        "cross-entropy"
    )
    """The loss, with any denoising of the labels."""

    clues: tuple[Clue, ...] = ()
    """What the joint aggregator uses besides the sentences, as far as the inputs allow."""
    share_relations: bool = True
    """In the joint aggregator, relations share weights through the tree and the words that describe them."""
    hidden: PositiveInt = 256
    """The width of its layers."""
    shortcut: bool = False
    """Relations also read the sentence vectors directly. The hidden layers keep little that only a rare one needs."""
    pooled_text: bool = False
    """`text_score` comes from all of a pair's sentences together, not from the best one."""
    missing_labels: Annotated[float, Field(ge=0, le=1)] = 0.0
    """How far a negative label is doubted where the model is sure of the fact."""
    implications: bool = False
    """Learn from the validation pairs which relations imply others, in cases that the training labels miss."""
    members: PositiveInt = 1
    """Networks in its committee. Each trains on every fact and on its own share of the unrelated pairs."""
    transformer: str | None = None
    """A Hugging Face encoder, by name or folder, that the reader uses, or that joins the convolution."""

    max_length: Annotated[int, Field(ge=16, le=4096)] = 120
    """Tokens read per sentence, around the pair."""
    mask_names: bool = False
    """Replace each of the two mentions by one reserved word."""
    min_count: PositiveInt = 3
    """Occurrences that a word needs to enter the vocabulary."""
    max_words: PositiveInt = 100_000
    """The size of the vocabulary at most."""
    word_size: PositiveInt = 50
    """The width of a word vector. A file of vectors overrides it."""
    word_scale: PositiveFloat = 0.6
    """The standard deviation that word vectors start from."""
    word_budget: PositiveInt = 30_000_000
    """Tokens that skip-gram reads, in 1 to 20 passes."""
    place_size: PositiveInt = 5
    """The width of each of the two position vectors."""
    units: PositiveInt = 230
    """Filters of a convolution, or units of a GRU."""
    feature_rows: PositiveInt = 2**17
    """The size of the table that lexical features are hashed into, at most."""

    type_size: PositiveInt = 20
    """The width of a type vector."""
    type_layers: tuple[PositiveInt, ...] = ()
    """Hidden layers of the type branch."""
    entity_size: Annotated[int, Field(ge=2, multiple_of=2)] = 128
    """The width of a LINE vector, half for each order."""
    edge_threshold: PositiveInt | None = None
    """Co-occurrences that an edge needs. By default it follows the size of the corpus."""
    samples_per_edge: PositiveInt = 100
    """LINE's samples, for each order."""
    prototype_measure: Literal["distance", "cosine"] = "distance"
    """How a pair is compared with a prototype."""
    prototype_layers: tuple[PositiveInt, ...] = ()
    """Hidden layers of the prototype and mutual-relation branches."""

    levels: PositiveInt | None = None
    """Levels of the relation tree, the leaves included. By default, all."""
    leaves_only: bool = False
    """Attend at the leaves only, though the queries still come from the tree."""
    aggregate_below: NonNegativeInt = 0
    """Merge the top nodes of relations with fewer training rows than this."""
    kg_queries: bool = True
    """Start the queries of KATT and LKATT from TransE, not at random."""
    graph_steps: bool = True
    """Pass those queries through the GCN or GraphSAGE."""
    query_score: Literal["bilinear", "literal"] = "bilinear"
    """How a sentence is compared with such a query."""
    na_query: Literal["own", "drawn"] = "own"
    """In training, pool an NA bag with NA's query, or with that of a random fact, so that a query betrays no label."""
    transe_size: PositiveInt = 50
    """The width of a TransE vector."""
    transe_epochs: PositiveInt = 50
    """TransE's passes over the graph."""

    epochs: PositiveInt = 6
    """The passes that the learning rate is planned for, unless `min_steps` asks for more. `--epochs` is exact."""
    min_steps: NonNegativeInt = 600
    """A small data set gets more epochs, up to ten times as many, to reach this many steps."""
    patience: PositiveInt = 3
    """Stop after this many epochs without a better validation AUC, once `min_steps` are done."""
    pretrain_epochs: NonNegativeInt = 0
    """Epochs of the encoder under attention with one shared query, beforehand."""
    optimizer: Literal["adamw", "sgd"] = "adamw"
    """AdamW warms up and then decays linearly. SGD keeps its rate."""
    learning_rate: PositiveFloat = 0.008
    """Its highest value."""
    table_rate: PositiveFloat = 0.3
    """The rate of sparse tables, such as the word vectors, as a multiple of that."""
    weight_decay: NonNegativeFloat = 0.1
    """Applies to dense matrices only."""
    dropout: Share = 0.25
    """The share that is dropped."""
    class_weight_power: NonNegativeFloat = 0.0
    """A class weighs its number of examples to minus this power."""
    batch_bags: PositiveInt = 512
    """Bags per step at most. A small data set gets smaller batches, and a learning rate to match."""
    batch_tokens: PositiveInt = 100_000
    """Tokens per step at most, unless one bag alone has more."""
    bag_sentences: PositiveInt = 32
    """Sentences sampled from a larger bag in training. Scoring reads them all."""

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        attends = self.aggregator not in ("one", "confident", "noisy-or", "pooled")
        if self.fusion == "network" and not attends:
            raise ValueError("fusion 'network' needs an aggregator with attention")
        if self.encoder == "lexical" and (attends or not self.mask_names):
            raise ValueError("encoder 'lexical' needs mask_names and an aggregator without attention")
        if self.sides and self.objective in ("selector", "perceptron", "hard-em"):
            raise ValueError(f"objective {self.objective!r} fits single sentences, so it takes no side inputs")
        if self.aggregator == "joint" and (self.sides or self.objective != "cross-entropy"):
            raise ValueError("aggregator 'joint' has a loss of its own, and takes clues in place of sides")
        if self.reader == "document" and self.aggregator != "joint":
            raise ValueError("reader 'document' needs aggregator 'joint' for its prior")
        if self.aggregator != "joint" and (self.clues or self.members > 1 or self.transformer or self.implications):
            raise ValueError("clues, members, transformer and implications need aggregator 'joint'")
        return self

    @property
    def finds_values(self) -> bool:
        return self.reader == "document"

    @property
    def takes_encoder(self) -> bool:
        return self.reader == "document" or self.transformer is not None

    @property
    def of_prior(self) -> Self:
        return self.model_copy(update={"reader": "bag", "transformer": None})

    @property
    def needs_entity_vectors(self) -> bool:
        return "mutual" in self.sides or "prototypes" in self.sides

    @property
    def uses_entity_vectors(self) -> bool:
        return self.needs_entity_vectors or "entities" in self.clues or "prototypes" in self.clues

    @property
    def needs_types(self) -> bool:
        """Whether types are all that sets it apart. Beside other side inputs they are optional, as in PA-TRP."""
        return self.sides == ("types",) or self.aggregator == "dpen"

    @property
    def needs_relation_vectors(self) -> bool:
        return self.aggregator in ("katt", "lkatt") and self.kg_queries

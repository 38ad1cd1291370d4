import numpy as np
import pytest

from tailrex.training.materials import Materials
from tests.corpus.tables import entities
from tests.marked import bags_of, row
from tests.serving.births import PEOPLE, TOWNS


@pytest.fixture(scope="session")
def births(fit):
    """A model that knows one wording, and that person n was born in town n."""
    facts = list(zip(PEOPLE, TOWNS, strict=True))
    stated = [row(f"[{person}] was born in {{{town}}}.", "<i>born</i>") for person, town in facts]
    reverse = [f"{{{person}}} was born in [{town}]." for person, town in facts]
    bags = bags_of([*stated, *reverse])
    return fit("pcnn-att", 40, Materials(bags, bags.select(np.arange(0)), entities=entities(*PEOPLE, *TOWNS)))

"""What a model's vectors say about a pair."""

from tailrex.data.tables import PathArg
from tailrex.workflows.load import load
from tailrex.workflows.model import Model, Neighbours


def similar(model: PathArg | Model, head: str, tail: str, top_k: int = 5) -> Neighbours:
    """The prototypes, and the related training pairs, nearest to a pair. Give ids or names.

    The pair's own facts are left out of both.
    """
    return load(model, "cpu").neighbours(head, tail, top_k)

"""The relation tree, with the figures that the page shows at each node."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field


@dataclass
class Node:
    name: str
    training_rows: int = 0
    new_facts: int = 0
    is_relation: bool = False
    children: dict[str, "Node"] = field(default_factory=dict)

    @property
    def by_size(self) -> list["Node"]:
        return sorted(self.children.values(), key=lambda node: (-node.training_rows, node.name))


def outline(paths: Iterable[Sequence[str]], support: Mapping[str, int], new_facts: Mapping[str, int]) -> Node:
    """The root above `paths`, each of which ends in a relation. A name that a path repeats stands once."""
    root = Node("")
    for path in paths:
        node, relation = root, path[-1]
        for name in dict.fromkeys(path):
            node = node.children.setdefault(name, Node(name))
            node.training_rows += support.get(relation, 0)
            node.new_facts += new_facts.get(relation, 0)
        node.is_relation = True
    return root

"""Resolves each pronoun with the tree for its class. Other noun phrases are left unlinked, as in the paper."""

from collections.abc import Callable, Sequence
from typing import Annotated, NamedTuple, Self

from pydantic import BaseModel, Field, model_validator

from stream_coref.core.analysis import Analysis, Markable, Verdict
from stream_coref.core.linking import Judge
from stream_coref.core.state import DialogState
from stream_coref.models.bundle import MODEL_VERSION, Bundle
from stream_coref.models.pairwise import choose_antecedent
from stream_coref.models.tree import usage
from stream_coref.models.tree.discourse import Discourse, PronounClass, pronoun_class
from stream_coref.models.tree.features import Features, admits_non_nominal, describe_pair

FILE = "tree.json"


class Split(NamedTuple):
    """Asks whether a feature is the category `value`, or is above the number `value`."""

    feature: str
    value: float | str
    no: int  # the next node
    yes: int


class Tree(BaseModel):
    features: tuple[str, ...]
    nodes: Annotated[list[Split | float], Field(min_length=1)]  # the root first; a leaf is the chance of a link

    @model_validator(mode="after")
    def _check_nodes(self) -> Self:
        for number, node in enumerate(self.nodes):
            if isinstance(node, Split):
                onwards = all(number < child < len(self.nodes) for child in (node.no, node.yes))
                if not onwards or node.feature not in Features._fields:
                    raise ValueError(f"node {number} leads nowhere")
        return self

    def predict(self, features: Features) -> float:
        node = self.nodes[0]
        while isinstance(node, Split):
            value = getattr(features, node.feature)
            holds = value == node.value if isinstance(node.value, str) else value > node.value
            node = self.nodes[node.yes if holds else node.no]
        return node


class TreeFile(BaseModel):
    version: int = MODEL_VERSION
    threshold: float
    trees: Annotated[dict[PronounClass, Tree], Field(min_length=3)]


def load_tree(bundle: Bundle) -> Callable[[], "TreeScorer"]:
    stored, counts = bundle.read(FILE, TreeFile.model_validate), bundle.read(usage.FILE, usage.Usage.model_validate)
    return lambda: TreeScorer(stored, Discourse(counts))


class TreeScorer:
    def __init__(self, stored: TreeFile, discourse: Discourse) -> None:
        self._stored = stored
        self._discourse = discourse

    def score(
        self, state: DialogState, analysis: Analysis, group: Sequence[Markable], available: Sequence[Markable]
    ) -> Judge:
        discourse = self._discourse
        discourse.add(state, analysis, group)

        def judge(anaphor: Markable) -> Verdict:
            pronoun = discourse.find_pronoun(anaphor)
            if pronoun is None:
                return choose_antecedent(anaphor, [])
            tree = self._stored.trees[pronoun_class(pronoun)]
            scored = [
                (tree.predict(describe_pair(discourse, candidate, pronoun)), candidate.markable.id)
                for candidate in discourse.find_candidates(pronoun, [*available, *group])
                if candidate.markable.kind == "np" or admits_non_nominal(tree.features)
            ]
            return choose_antecedent(anaphor, scored, self._stored.threshold)

        return judge

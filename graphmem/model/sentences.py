"""A fact as a plain sentence, for embedding and for showing."""

import re

from graphmem.model.ontology import Ontology
from graphmem.model.records import FactRow
from graphmem.model.values import Fact

_CHINESE = re.compile("[一-鿿]")


def fact_sentence(fact: Fact | FactRow, ontology: Ontology) -> str:
    """A relation that has no phrase is taken for an attribute: "the project orm: SQLx"."""
    phrases = ontology.relation(fact.relation).phrase
    chinese = "zh" in phrases and _CHINESE.search(fact.subject + fact.object)
    phrase = ontology.phrase(fact.relation, "zh" if chinese else "en") + ("" if phrases else ":")
    return " ".join(filter(None, (fact.subject, phrase, fact.object)))

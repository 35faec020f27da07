"""What a pronoun stands for when it is the object of a relation."""

from dataclasses import replace

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.english.phrases import phrases
from graphmem.ingest.extractors.english.references import firms_in_view, pronoun_holders
from graphmem.ingest.extractors.english.scene import Scene
from graphmem.ingest.extractors.english.words import Word


def antecedent(scene: Scene, word: Word, relation: str) -> Name | None:
    """What "it", "there" or "her" stands for as the object of a relation."""
    wanted = scene.ontology.relation(relation).object
    if word.low in ("me", "you", "us", "him", "her", "he", "she"):
        found = pronoun_holders(scene, word, relation)
        if found or word.low != "her":
            return found[0] if found and (wanted == "person" or found[0].type != "person") else None
    if word.low not in ("it", "them", "there", "here", "her"):
        return None
    if (
        relation in ("likes", "dislikes")
        and word.low in ("it", "them")
        and (pastime := _just_named(scene, word))
    ):
        return pastime
    if relation in ("likes", "dislikes"):
        tastes = [
            d.object for d in scene.drafts if d.relation in ("likes", "dislikes") and word.low != "there"
        ]
        latest = [fact for fact in scene.known()[:1] if fact.relation in ("likes", "dislikes")]
        fresh = [
            f
            for f in latest
            if f.relation != relation and f.message_id in [m.id for m in scene.context.recent[-2:]]
        ]
        if (
            fresh and word in scene.clauses[0].words and len(scene.clauses[0].words) < 4
        ):  # "actually, loathe them"
            return fresh[0].object if isinstance(fresh[0].object, Name) else None
        near = len(scene.clauses) < 12 and word.low in ("it", "them")
        return (
            tastes[-1]
            if tastes
            and isinstance(tastes[-1], Name)
            and near
            and tastes[-1] is scene.drafts[-1].object
            and scene.drafts[-1].subject != scene.speaker
            else None
        )
    if word.low == "them" and wanted:
        return next(iter(firms_in_view(scene, word.start)), None) if wanted == "organization" else None
    if relation in ("has_role", "follows_diet", "allergic_to") or (
        (word.low in ("there", "here")) != (wanted in ("place", "organization")) and word.low != "it"
    ):
        return None
    if relation == "learning":
        ended = [fact.object for fact in scene.known(scene.speaker, relation)]
        return ended[0] if len(ended) == 1 and isinstance(ended[0], Name) else None
    settled = scene.current(scene.speaker, relation) if word.low == "here" else []
    if settled:
        return settled[0] if len(settled) == 1 else None
    last = scene.context.recent[-1].text if scene.context.recent else ""
    fitting = (wanted, None) if wanted else ("thing", "animal", None)
    for distance, referent in enumerate(scene.salient(word.start)):
        firm = wanted == "organization" and referent.name.type == "tool"
        if distance < 3 and (referent.name.type in fitting or firm) and not scene.is_present(referent.name):
            placed = referent.offset >= 0 or any(
                f" {link} {referent.name.text}" in last for link in ("at", "in")
            )
            return replace(
                referent.name, type=referent.name.type or (wanted if word.low != "it" and placed else None)
            )
    held = scene.current(scene.speaker, relation) if word.low == "there" and _is_over(scene, word) else []
    return held[0] if len(held) == 1 else None


def _just_named(scene: Scene, word: Word) -> Name | None:
    """The fishing of "Fishing, he loves it"."""
    own = next((clause for clause in scene.clauses if word in clause.words), None)
    before = None if own is None or (own.after and own.after.link in ("when", "if", "that")) else own.before
    found = (
        [phrase for phrase in phrases(before.words) if not phrase.pronoun]
        if before and before.asserts
        else []
    )
    first = found[0] if found and (found[0].start == 0 or len(found) == 1) else None
    if (
        before
        and before.after
        and before.after.link == "and"
        and found
        and found[-1].end == len(before.words)
    ):
        first = found[-1] if found[-1].sorts & {"skill", "food"} else first
    labelled = before is not None and before.link == ":" and len(before.words) == 1
    bare = first and not (first.determiner or first.owner) and (labelled or first.sorts & {"skill", "food"})
    return Name(first.text, "thing") if first and bare else None


def _is_over(scene: Scene, word: Word) -> bool:
    return any(word in clause.words and clause.asides & {"anymore", "no_longer"} for clause in scene.clauses)

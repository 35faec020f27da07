"""Make a message's drafts agree with each other and with what is known."""

from dataclasses import replace
from itertools import pairwise

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.english.lexicon import CUES, WORDS
from graphmem.ingest.extractors.english.scene import OUR_COMPANY, Draft, Scene

_LONGEST_REASON = 200
_SWITCHED = ("uses", "customer_of", "business_partner_of", "follows_diet", "works_on", "member_of")
_TIES = (
    "partner_of",
    "works_at",
    "studies_at",
    "member_of",
    "works_on",
    "uses",
    "customer_of",
    "business_partner_of",
)


def name_the_unnamed(scene: Scene) -> None:
    """ "Joined Acme in 2015 and quit in 2019": the job that ends is the one just told."""
    for at, draft in enumerate(scene.drafts):
        earlier = [
            d
            for d in scene.drafts[:at]
            if d.relation == draft.relation and scene.same(d.subject, draft.subject)
        ]
        if (
            draft.object is None
            and earlier
            and earlier[-1].clause is not draft.clause
            and (earlier[-1].kind != "starts" or (draft.clause.times and earlier[-1].tense == "past"))
        ):
            draft.object = earlier[-1].object
        elif draft.object is None and draft.kind == "starts":  # "they took me back"
            draft.object = next(
                (f.object for f in scene.known(draft.subject, draft.relation) if not f.holds), None
            )
    scene.drafts = [d for d in scene.drafts if d.object is not None or d.kind not in ("starts", "holds")]


def aim_endings(scene: Scene) -> None:
    """ "Initech and I parted ways" ends whichever tie there was."""
    for draft in scene.drafts:
        if draft.kind == "ends" and draft.object is None and not scene.current(draft.subject, draft.relation):
            named = [f for r in scene.referents for f in scene.known(draft.subject, None, r.name) if f.holds]
            if len(named) == 1 and {named[0].relation, draft.relation} <= {
                "works_at",
                "member_of",
                "studies_at",
            }:
                draft.relation, draft.object = named[0].relation, named[0].object
        if (
            draft.kind == "ends"
            and draft.object is None
            and scene.ontology.relation(draft.relation).symmetric
        ):
            others = scene.current(draft.subject, draft.relation)
            draft.object = others[0] if len(others) == 1 else None
        if draft.kind == "ends" and OUR_COMPANY in (draft.subject, draft.object):
            firms = [referent.name for referent in scene.referents]
            among = (
                f
                for one, other in pairwise(firms)
                for f in scene.known(one, draft.relation, other)
                if f.holds
            )
            if fact := next(among, None):  # "Acme and Globex are partners now, and no longer competitors"
                draft.subject, draft.object = fact.subject, fact.object
        if draft.kind != "ends" or not isinstance(draft.object, Name) or draft.relation not in _TIES:
            continue
        facts = [
            *scene.known(draft.subject, None, draft.object),
            *scene.known(draft.object, None, draft.subject),
        ]
        unlike = [fact for fact in facts if fact.holds and fact.relation != draft.relation]
        if len(facts) == len(unlike) == 1 and facts[0].relation in _TIES:
            draft.subject, draft.relation, draft.object = (
                facts[0].subject,
                facts[0].relation,
                facts[0].object,
            )


def finish(scene: Scene) -> None:
    scene.drafts = [draft for draft in scene.drafts if not _is_redundant(scene, draft)]
    for draft in list(scene.drafts):
        _place_beside(scene, draft)
        _pair_with_ending(scene, draft)
        _replace_only_value(scene, draft)
        _end_role(scene, draft)
        draft.reason = _reason(scene, draft)


def _is_redundant(scene: Scene, draft: Draft) -> bool:
    same = [
        d
        for d in scene.drafts
        if d is not draft and d.relation == draft.relation and scene.same(d.subject, draft.subject)
    ]
    twins = [other for other in same if scene.same(other.object, draft.object)]
    if "granted" in draft.flags and draft.kind == "holds":
        ended = any(
            not f.holds and scene.same(f.object, draft.object)
            for f in scene.known(draft.subject, draft.relation)
        )
        leaving = any(other.kind == "ends" and other.object is None for other in same)
        stated = any(
            d.clause is draft.clause
            and "granted" not in d.flags
            and d.relation == draft.relation
            and scene.same(d.object, draft.object)
            for d in scene.drafts
        )
        one = scene.ontology.relation(draft.relation).one
        displaced = one and any(
            "granted" not in other.flags
            and other.kind != "ends"
            and other.tense == "present"
            and "now" in other.clause.asides
            for other in same
        )
        return (
            ended
            or leaving
            or stated
            or displaced
            or any("granted" not in other.flags or other.kind != "holds" for other in twins)
        )
    if (
        isinstance(draft.object, Name)
        and draft.object.text.islower()
        and draft.relation in ("works_at", "studies_at", "member_of")
    ):
        described = (
            draft.object.text.split()[-1] in WORDS["company"]
            or draft.object.text.split()[-1] in WORDS["school"]
        )
        return described and draft.kind == "holds" and len(scene.current(draft.subject, draft.relation)) > 1
    if "pet" in draft.flags or draft.relation == "owns":
        return (
            any(d.clause is draft.clause and d.relation.endswith("_count") for d in scene.drafts)
            and isinstance(draft.object, Name)
            and draft.object.text.islower()
        )
    if draft.relation == "likes" and draft.kind == "holds":
        return any(
            d.relation == "dislikes"
            and scene.same(d.object, draft.object)
            and scene.same(d.subject, draft.subject)
            and d.kind == "holds"
            and d.tense == draft.tense
            for d in scene.drafts
        )
    return False


def _place_beside(scene: Scene, draft: Draft) -> None:
    """A second job stands beside the first, unless the message ends the first."""
    if draft.relation not in ("works_at", "has_role", "studies_at", "reports_to") or draft.kind == "ends":
        return
    others = [
        d
        for d in scene.drafts
        if d is not draft and d.relation == draft.relation and scene.same(d.subject, draft.subject)
    ]
    interim = "until_then" in draft.clause.asides or any(
        other.start and other.start.start > scene.message.time and not draft.start for other in others
    )
    if any(other.kind == "ends" for other in others) or "corrects" in draft.flags or interim:
        return
    kept = [
        d
        for d in others
        if d.kind == "holds"
        and d.tense == "present"
        and not d.end
        and "granted" not in d.flags
        and not scene.same(d.object, draft.object)
        and "until_then" not in d.clause.asides
    ]
    known = any(scene.same(fact.object, draft.object) for fact in scene.known(draft.subject, draft.relation))
    future = draft.start is not None and draft.start.start > scene.message.time
    joint = (
        bool(kept)
        and not known
        and not future
        and draft.tense != "past"
        and (kept[0].clause.span < draft.clause.span or draft.kind == "starts")
    )
    first = not known and not others and not scene.known(draft.subject, draft.relation)
    cued = (
        "beside" in draft.clause.asides and (draft.relation != "reports_to" or bool(draft.clause.times))
    ) or (scene.cued("beside") and draft.relation != "reports_to")
    leads = bool(others) and draft is scene.drafts[0] and not scene.known(draft.subject, draft.relation)
    if joint or (cued and not first and not known and not leads):
        draft.flags.add("beside")


def _pair_with_ending(scene: Scene, draft: Draft) -> None:
    """In "from Heroku to AWS", the start is what ends the old value."""
    if draft.kind != "ends" or draft.object is None:
        return
    for other in scene.drafts:
        if (
            other.kind != "ends"
            and other.relation == draft.relation
            and scene.same(other.subject, draft.subject)
        ):
            if scene.same(other.object, draft.object):
                continue
            other.flags.discard("switch")
            if (
                other.clause is draft.clause
                and other.replaces is None
                and draft in scene.drafts
                and other.kind != "never"
            ):
                other.replaces = draft.object
                scene.drafts.remove(draft)


def _replace_only_value(scene: Scene, draft: Draft) -> None:
    """ "They went over to Odoo" replaces the one known value, unless that is of another kind."""
    if (
        draft.relation not in _SWITCHED
        or "switch" not in draft.flags
        or draft.replaces
        or draft.kind == "ends"
    ):
        return
    held = [
        f.object for f in scene.known(draft.subject, draft.relation) if f.holds and isinstance(f.object, Name)
    ]
    if len(held) != 1 or not isinstance(draft.object, Name) or scene.same(held[0], draft.object):
        return
    old, new = (scene.ontology.category(name.text) for name in (held[0], draft.object))
    purpose = draft.relation == "uses" and any(word.low == "for" for word in draft.clause.words)
    if (
        not (old and new and draft.relation == "uses")
        and "language" not in (old, new)
        and not purpose
        and "hinted" not in draft.flags
    ):
        draft.replaces = held[0]


def _end_role(scene: Scene, draft: Draft) -> None:
    """Leaving one's only job, for no other, ends one's role."""
    if draft.relation != "works_at" or draft.kind != "ends":
        return
    moves_on = any(d.relation in ("works_at", "has_role") and d.kind != "ends" for d in scene.drafts)
    jobs, roles = ([f for f in scene.known(draft.subject, r) if f.holds] for r in ("works_at", "has_role"))
    if (
        not moves_on
        and len(jobs) == len(roles) == 1
        and (draft.object is None or scene.same(jobs[0].object, draft.object))
    ):
        scene.add(replace(draft, relation="has_role", object=roles[0].object))


def _reason(scene: Scene, draft: Draft) -> str | None:
    if draft.kind == "holds" and draft.replaces is None:
        return None
    sentence = [clause for clause in scene.clauses if clause.sentence == draft.clause.sentence]
    because = next(
        (c for c in sentence if c.link in ("because", "since", "as") and c is not draft.clause), None
    )
    start = because.span[0] if because else None
    for _, end in CUES["because_of"].spans(draft.clause.said):
        start = draft.clause.said[end - 1].end if start is None else start
    if start is not None:
        stop = sentence[-1].span[1] if start > draft.clause.span[0] else draft.clause.span[0]
    elif draft.clause.link == "so" and draft.clause in sentence[1:]:
        start, stop = sentence[0].span[0], sentence[sentence.index(draft.clause) - 1].span[1]
    else:
        return None
    return scene.message.text[start:stop].strip(" ,").removeprefix("of ")[:_LONGEST_REASON] or None

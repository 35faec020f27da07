"""What the network's outputs mean, column by column. A change here needs new training."""

RELATIONS = (
    *("lives_in", "works_at", "has_role", "studies_at", "learning", "reports_to", "partner_of"),
    *("sibling_of", "parent_of", "friend_of", "child_of", "manages", "supplier_of", "likes", "dislikes"),
    *("owns", "uses", "works_on", "member_of", "allergic_to", "follows_diet", "located_in", "customer_of"),
    *("competitor_of", "business_partner_of", "called", "age", "attribute", "version", "count", "other"),
    *("has_rule", "did"),
)
"""What the tagger proposes. The judge reads words, so it is not limited to these."""
CLAUSE_RELATIONS = ("has_rule", "did")
"""Their objects are whole clauses, which may contain other objects."""
KEYED_RELATIONS = ("attribute", "version", "count")
REVERSED = {"child_of": "parent_of", "manages": "reports_to", "supplier_of": "customer_of"}
"""So that the speaker, who is no span of the text, is always the subject."""

NAME_BEGINS, NAME_CONTINUES, CLAUSE_BEGINS, CLAUSE_CONTINUES, RELATIVE = range(5)
"""A token's tags. A relative is the speaker's own, and unnamed: "my sister"."""

NAME_TYPES = ("person", "organization", "place", "tool", "project", "animal", "thing")
"""A token's name tag is 0 for no name, 1 for the rest of one, or opens a name of one of these types."""

POINTERS = ("subject", "named", "key", "object", "from", "to", "for")
"""What an object points at. `named` is the subject of `called`; `object` is for one in an earlier turn."""
UNNAMED = ("I", "project", "company")
"""A pointer's first columns, before the tokens. For all but a subject, the first means nothing."""

KINDS = ("holds", "starts", "ends", "past", "never", "cancels")
FLAGS = ("future", "alongside", "corrects", "switches", "then", "earlier")
LEVELS = ("", "country", "region", "district", "described")
ASSERTED = 0
KIND_COLUMNS = slice(1, 1 + len(KINDS))
FLAG_COLUMNS = slice(KIND_COLUMNS.stop, KIND_COLUMNS.stop + len(FLAGS))
LEVEL_COLUMNS = slice(FLAG_COLUMNS.stop, FLAG_COLUMNS.stop + len(LEVELS))

"""Kinds of English that are easily misread, each by name.

In a conversation, " | " parts the turns and " || " lets five months pass. Maya speaks first on
17 January 2024.
"""

from graphmem import Memory
from tests.ingest.extractors.local.test_english import values
from tests.support.shares import mostly

DAYS = ("2024-01-17", "2024-06-17", "2024-11-17")
LATER = "2024-12-20"


def converse(memory, conversation):
    for day, session in zip(DAYS, conversation.split(" || "), strict=False):
        for minute, turn in enumerate(session.split(" | ")):
            other, _, rest = turn.partition(": ")
            speaker, text = (other, rest) if other in ("Bo", "assistant") else ("Maya", turn)
            role = "assistant" if speaker == "assistant" else "user"
            message = {"speaker": speaker, "role": role, "text": text, "time": f"{day}T09:{minute:02}:00Z"}
            assert not memory.add([message], session=day).warnings


def holding(conversation, relation, subject="Maya", at=LATER):
    with Memory("memory://", embedder="none") as memory:
        converse(memory, conversation)
        return sorted(fact.object for fact in memory.facts(subject, relation, at=at))


def cases(**named):
    return list(named.values())


STATEMENTS = cases(
    title_beside_a_job=("day one at Aviva today, claims handler", "Maya has_role", ["claims handler"]),
    name_before_and=("I'm dating Marco and his birthday is coming up", "Maya partner_of", ["Marco"]),
    someone_called=("Ana is seeing a guy called Troy", "Ana partner_of", ["Troy"]),
    place_is_no_she=("Marjorie lives in Kelso and she has a dog named Bertie", "Marjorie owns", ["Bertie"]),
    feeling_about_a_state=("I don't like working at Boots", "Maya works_at", ["Boots"]),
    rueful_question=("why do I live in Fresno", "Maya lives_in", ["Fresno"]),
    guess_who=("guess who joined Zalando yesterday", "Maya works_at", ["Zalando"]),
    two_pets=("Our cats Salt and Pepper hate each other", "Maya owns", ["Pepper", "Salt"]),
    name_the_breed=("we adopted Tofu the corgi yesterday", "Maya owns", ["Tofu"]),
    relative_clause=("Priya, who I report to, is out", "Maya reports_to", ["Priya"]),
    owner_as_object=("I'm on Omar's team", "Maya reports_to", ["Omar"]),
    placeholder=("I'm working on two things, Saltmarsh and Quill", "Maya works_on", ["Quill", "Saltmarsh"]),
    offer_taken=("Globex made me an offer and I took it", "Maya works_at", ["Globex"]),
    shop_with_a_first_name=("i work at Wendy's and it's fine", "Maya works_at", ["Wendy's"]),
    labelled_stack=("Moonrake's stack, for ref: Redshift, Looker", "Moonrake uses", ["Looker", "Redshift"]),
    is_located=("Acme buys from Globex, and it's located in Leeds", "Acme located_in", ["Leeds"]),
    became=("I work at Initech. Umbrella became our customer in May.", "Umbrella customer_of", ["Initech"]),
    trade_before_a_name=("My barber, Sal, is learning Greek", "Sal has_role", ["barber"]),
    both=("Ana works on Ledger, Ben is on Atlas, both report to Dana", "Ana reports_to", ["Dana"]),
    tried_and_hated=("tried golf and hated every minute", "Maya dislikes", ["golf"]),
    weekday_is_no_object=("I take cello lessons on Tuesdays", "Maya learning", ["cello"]),
    works_there=("Bo: Know anyone at Fernhill? | My friend Jon works there", "Jon works_at", ["Fernhill"]),
    no_and_a_value=("Bo: Do you live in Moline? | No, Davenport", "Maya lives_in", ["Davenport"]),
    how_about=("Bo: Do you like golf? | no | Bo: How about surfing? | love it", "Maya likes", ["surfing"]),
    any_allergies=("assistant: Any allergies I should know about? | kiwi", "Maya allergic_to", ["kiwi"]),
    and_you=("Bo: where does Ana live? | Kumasi | Bo: and you? | Accra", "Maya lives_in", ["Accra"]),
    answer_with_a_laugh=(
        "Bo: what's your job? | dental assistant lol",
        "Maya has_role",
        ["dental assistant"],
    ),
)


@mostly(0.8, STATEMENTS)
def test_a_fact_is_found(memory, conversation, check, expected):
    converse(memory, conversation)
    subject, relation = check.split()
    assert values(memory, relation, subject, LATER) == expected


CHANGES = cases(
    they_fired_me=("I work at Boots || they fired me this morning", "works_at", ["Boots"], []),
    parting_ways=("I work at Boots || Boots and I parted ways last week", "works_at", ["Boots"], []),
    contract_over=("I work at Boots || my contract with Boots ended on Friday", "works_at", ["Boots"], []),
    used_to=("I work at Boots || I used to work at Boots", "works_at", ["Boots"], []),
    not_there=("I work at Boots || I don't work there anymore", "works_at", ["Boots"], []),
    late_news=(
        "I work at Boots || been at Costco since May, thought I told you",
        "works_at",
        ["Boots"],
        ["Costco"],
    ),
    bought_by_another=("I own a kayak || a lad came and bought the kayak on Sunday", "owns", ["kayak"], []),
    traded_in=("I have a Pixel || traded it in for an iPhone yesterday", "owns", ["Pixel"], ["iPhone"]),
    raised_by_the_other=(
        "I work on Halyard || Bo: got a Halyard question | came off that in April",
        "works_on",
        ["Halyard"],
        [],
    ),
    short_name=(
        "I'm a member of the Millbrook Players || quit the Players on Saturday",
        "member_of",
        ["Millbrook Players"],
        [],
    ),
    verb_before_a_name=(
        "I work at Softcat || Left Softcat, started at Ricoh today",
        "works_at",
        ["Softcat"],
        ["Ricoh"],
    ),
    same_kind_follows=(
        "I use Calendly || Binned Calendly, I'm on SavvyCal now",
        "uses",
        ["Calendly"],
        ["SavvyCal"],
    ),
    ex=("I'm married to Tom || my ex-husband Tom wants the car", "partner_of", ["Tom"], []),
    dated_contrast=(
        "I report to Graham || as of today I answer to Shirin, not Graham",
        "reports_to",
        ["Graham"],
        ["Shirin"],
    ),
    anothers_leaving=(
        "I report to Dana || Dana left last week so Omar is my manager now",
        "reports_to",
        ["Dana"],
        ["Omar"],
    ),
    starred=("I work at Clorax | Clorox* lol", "works_at", ["Clorox"], ["Clorox"]),
    redirected_plan=(
        "I live in Leeds. I'm moving to Berlin in September || change of plan, it's Munich instead",
        "lives_in",
        ["Leeds"],
        ["Munich"],
    ),
    outing=(
        "I live in Leeds || I went to Paris in May. I could live there.",
        "lives_in",
        ["Leeds"],
        ["Leeds"],
    ),
    talk_of_a_city=(
        "I live in Leeds || Got back from Tokyo yesterday. The city was great.",
        "lives_in",
        ["Leeds"],
        ["Leeds"],
    ),
    anothers_move=("I live in Leeds || My friend moved to Austin in May", "lives_in", ["Leeds"], ["Leeds"]),
    others_laid_off=(
        "I work at Boots || Boots laid off the sales floor last week",
        "works_at",
        ["Boots"],
        ["Boots"],
    ),
)


@mostly(0.8, CHANGES)
def test_a_change_is_followed(memory, conversation, relation, then, now):
    converse(memory, conversation)
    assert (values(memory, relation, at="2024-03-01"), values(memory, relation, at=LATER)) == (then, now)


PERIODS = cases(
    how_long=("Bo: how long have you been at Zalando? | six years", "works_at", "2020-06-01", ["Zalando"]),
    left_after=("I left Google in 2019 after six years", "works_at", "2016-06-01", ["Google"]),
    time_since=("It's been four years since I joined Acme", "works_at", "2021-06-01", ["Acme"]),
    throughout=("I worked at Nokia throughout 2011", "works_at", "2011-06-01", ["Nokia"]),
    months_of=("ten months of learning guitar", "learning", "2023-09-01", ["guitar"]),
    first_of_a_history=(
        "Jodhpur 2008 to 2012, lived in Pune until 2020",
        "lives_in",
        "2010-06-01",
        ["Jodhpur"],
    ),
    same_years=(
        "I was a deckhand from 2014 to 2017, lived in Kodiak those same years",
        "lives_in",
        "2015-06-01",
        ["Kodiak"],
    ),
    then_from=("we're in Tampere till June, then Oulu from July 1", "lives_in", "2024-08-01", ["Oulu"]),
    taken_back=("I work at Boots || I quit || they took me back today", "works_at", LATER, ["Boots"]),
)


@mostly(0.8, PERIODS)
def test_a_period_is_placed(memory, conversation, relation, day, expected):
    converse(memory, conversation)
    assert values(memory, relation, at=day) == expected


NO_FACTS = cases(
    mock_conclusion=["ate one salad so I guess I'm vegan now"],
    figure_of_speech=["I'm basically a therapist at this point"],
    was_going_to=["was going to go vegan for Lent"],
    when_i_am=["When I'm a doctor I'll buy a Porsche"],
    dictated=["Write a cover letter saying I'm an engineer at Google"],
    role_play=["Pretend I'm a pilot | assistant: What do you enjoy, Captain? | I love night flights"],
    a_date_away=["I'm in Boston next month for a show"],
    errand=["I'm at Starbucks, want anything?"],
    a_stranger=["recruiter from Palantir in my inbox again"],
    praise=["It made me a stronger writer"],
    object_outside_the_clause=["Here's a pic I got from my walk last week"],
    riddle_answered=["Guess who is moving to Rome in June? My sister!"],
    endearment=["My girl Deb says hi"],
)


@mostly(0.8, NO_FACTS)
def test_no_fact_is_made(memory, conversation):
    converse(memory, conversation)
    assert memory.timeline("Maya") == []


def test_a_known_name_is_found_in_lower_case():
    with Memory("memory://", embedder="none") as memory:
        memory.add_fact("Blue Heron", "located_in", "Oslo")
        converse(memory, "Hi. I got a job at blue heron")
        assert [fact.object for fact in memory.facts("Maya", "works_at", at=LATER)] == ["Blue Heron"]


def test_a_trifle_is_no_event_and_a_mishap_is_no_taste():
    with Memory("memory://", embedder="none") as memory:
        converse(memory, "I took a lot of shots yesterday. | We got into a little scrape on the way back.")
        assert memory.timeline() == []

"""The local Chinese extractor, through `Memory`: what is said, and what is then true."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmem import Memory
from tests.support.shares import mostly

ME = "林夏"
LATER = "2024-12-01"


@pytest.fixture
def memory():
    with Memory("memory://") as memory:
        yield memory


def say(memory, *texts, day="2024-06-10"):
    """One session. A text that begins with "> " is the other person's."""
    messages = [
        {
            "speaker": "阿敏" if text.startswith("> ") else ME,
            "text": text.removeprefix("> "),
            "time": f"{day}T09:{minute:02}:00Z",
        }
        for minute, text in enumerate(texts)
    ]
    memory.add(messages, session=day)


def values(memory, relation, subject=ME, at=LATER):
    return {fact.object for fact in memory.facts(subject, relation, at=at)}


@mostly(
    0.7,
    [
        ("我住在浙江省杭州市，周末想去爬山", "lives_in", {"杭州"}),
        ("我2021年到现在一直在杭州", "lives_in", {"杭州"}),
        ("本人护士 坐标合肥", "lives_in", {"合肥"}),
        ("我在青禾科技做采购总监", "works_at", {"青禾科技"}),
        ("我在青禾科技做采购总监", "has_role", {"采购总监"}),
        ("我在协和医院上班", "works_at", {"协和医院"}),
        ("我在 Google 当 PM，老板是 Sarah Chen", "reports_to", {"Sarah Chen"}),
        ("我在南京大学读研", "studies_at", {"南京大学"}),
        ("我对花生和虾过敏有什么零食能吃", "allergic_to", {"花生", "虾"}),
        ("我喜欢爬山、摄影和做饭", "likes", {"爬山", "摄影", "做饭"}),
        ("我最讨厌加班", "dislikes", {"加班"}),
        ("我家有两只猫，一只叫年糕，一只叫汤圆", "owns", {"年糕", "汤圆"}),
        ("我是追风跑团的成员", "member_of", {"追风跑团"}),
        ("最近在学西班牙语", "learning", {"西班牙语"}),
        ("我是素食主义者", "follows_diet", {"素食"}),
        ("我现在负责北极星项目", "works_on", {"北极星"}),
        ("苏晴是我女朋友", "partner_of", {"苏晴"}),
        ("我的订单号是ORD-2025-1234", "order_number", {"ORD-2025-1234"}),
        ("我在台積電當工程師", "works_at", {"台積電"}),
        ("我養了一隻貓叫麻糬", "owns", {"麻糬"}),
    ],
)
def test_a_statement_is_a_fact(memory, text, relation, expected):
    say(memory, text)
    assert values(memory, relation) == expected


@mostly(
    0.7,
    [
        "要是能住在大理就好了",
        "我想搬去成都",
        "我是不是对花生过敏？",
        "我不在腾讯上班",
        "我妈劝我搬回武汉",
        "我在广州出差，住天河",
        "我在星巴克",
        "我同学在字节上班",
        "小说的开头是：“我是医生，住在上海。”",
        "我们来玩角色扮演。我是一名律师，住在北京",
        "我在谷歌上班，开玩笑的",
        "```\n我住在杭州\n```",
        "帮我把MySQL换成PostgreSQL试试",
        "老婆怀孕了，领导批了假",
    ],
)
def test_what_is_not_asserted_is_no_fact(memory, text):
    say(memory, text)
    assert memory.timeline(ME) == []
    assert memory.timeline("the project") == []


@mostly(
    0.75,
    [
        ("我住在杭州", "上周搬到成都了", "lives_in", {"杭州"}, {"成都"}),
        ("我住在杭州", "周六刚搬完，以后快递寄扬州", "lives_in", {"杭州"}, {"扬州"}),
        ("我住在杭州", "上周去了趟上海", "lives_in", {"杭州"}, {"杭州"}),
        ("我在美团做运营", "上个月被裁了", "works_at", {"美团"}, set()),
        ("我在美团做运营", "上个月被裁了", "has_role", {"运营"}, set()),
        ("我在美团做运营", "差点就辞职了", "works_at", {"美团"}, {"美团"}),
        ("我在美团做运营", "昨天去宜家了", "works_at", {"美团"}, {"美团"}),
        ("我在美团做运营", "周末还在星巴克兼职", "works_at", {"美团"}, {"美团", "星巴克"}),
        ("我有一辆雅马哈摩托", "上周把摩托卖了", "owns", {"雅马哈摩托"}, set()),
        ("我在学日语和吉他", "日语不学了，吉他还在练", "learning", {"日语", "吉他"}, {"吉他"}),
        ("我笔记用Notion", "昨天换成Obsidian了", "uses", {"Notion"}, {"Obsidian"}),
        ("我一直用Rust", "我之前用Rust写过一个工具", "uses", {"Rust"}, {"Rust"}),
        ("我对芒果过敏", "上次说错了，是菠萝，不是芒果", "allergic_to", {"菠萝"}, {"菠萝"}),
    ],
)
def test_a_later_message_changes_what_it_should(memory, first, then, relation, before, after):
    say(memory, first, day="2024-01-10")
    say(memory, then)
    assert values(memory, relation, at="2024-02-01") == before
    assert values(memory, relation) == after


def test_periods_in_a_list_date_each_other(memory):
    say(memory, "前年三月搬到厦门的，之前在西安住了五年")
    homes = [values(memory, "lives_in", at=at) for at in ("2015-01-01", "2019-01-01", "2023-01-01")]
    assert homes == [set(), {"西安"}, {"厦门"}]


def test_a_plan_can_be_put_off_and_called_off(memory):
    say(memory, "我住在天津，房子签好了，8月1日搬去上海")
    assert values(memory, "lives_in", at="2024-09-01") == {"上海"}
    say(memory, "搬家推迟到10月1号了", day="2024-06-20")
    assert values(memory, "lives_in", at="2024-09-01") == {"天津"}
    assert values(memory, "lives_in") == {"上海"}
    say(memory, "调动取消了，不搬了", day="2024-07-01")
    assert values(memory, "lives_in") == {"天津"}


def test_a_short_reply_answers_the_question(memory):
    say(memory, "> 你在哪家公司上班呀？", "网易。你呢？", "> 携程", "> 你对什么过敏？", "青霉素")
    assert values(memory, "works_at") == {"网易"}
    assert values(memory, "works_at", "阿敏") == {"携程"}
    assert values(memory, "allergic_to") == {"青霉素"}


def test_a_relative_is_found_in_a_later_session(memory):
    say(memory, "我姐林秋住在苏州，她是律师", day="2024-01-10")
    say(memory, "我姐上个月搬到南京了")
    assert values(memory, "lives_in", "林秋") == {"南京"}
    assert values(memory, "has_role", "林秋") == {"律师"}
    assert values(memory, "lives_in") == set()


def test_a_nickname_is_found_in_a_later_session(memory):
    say(memory, "我朋友孙浩然，大家都叫他胖虎", day="2024-01-10")
    say(memory, "胖虎跳槽去大疆了")
    assert values(memory, "works_at", "孙浩然") == {"大疆"}


def test_namesakes_stay_apart(memory):
    say(memory, "我弟弟张伟住在南京", "我同事张伟住在深圳")
    (brother,) = memory.facts(ME, "sibling_of", at=LATER)
    assert values(memory, "lives_in", brother.object_id) == {"南京"}


def test_the_project_keeps_its_stack_and_rules(memory):
    say(memory, "这个项目用Rust和SQLx", "我们用的是Rust 1.75。以后提交前必须先跑测试", day="2024-01-10")
    say(memory, "我们把SQLx换成Diesel了，因为编译太慢")
    facts = {(fact.relation, fact.object): fact for fact in memory.facts("the project", at=LATER)}
    assert set(facts) == {
        ("uses", "Rust"),
        ("uses", "Diesel"),
        ("rust_version", "1.75"),
        ("has_rule", "提交前必须先跑测试"),
    }
    assert facts["uses", "Diesel"].evidence[0].reason == "编译太慢"


def test_an_upgrade_replaces_the_version(memory):
    say(memory, "这个项目用Rust和SQLx", "我们用的是Rust 1.75。以后提交前必须先跑测试", day="2024-01-10")
    say(memory, "Rust昨天升级到1.78了")
    assert [fact.object for fact in memory.facts("the project", "rust_version", at=LATER)] == ["1.78"]


def test_customers_and_vendors_point_opposite_ways(memory):
    say(memory, "我在云帆软件上班", "青禾科技是我们的客户", "蓝海物流是我们的供应商")
    assert values(memory, "customer_of", "青禾科技") == {"云帆软件"}
    assert values(memory, "customer_of", "云帆软件") == {"蓝海物流"}


def test_a_dated_event_is_kept_with_its_day(memory):
    say(memory, "我昨天跑完了人生第一个马拉松")
    (event,) = memory.timeline(ME, "did")
    assert (event.object, event.valid_from.date().isoformat()) == ("跑完了人生第一个马拉松", "2024-06-09")


def test_a_users_own_wording_is_read(tmp_path):
    ontology = tmp_path / "ontology.toml"
    ontology.write_text('[relations.mentors]\nobject = "person"\nwordings = { zh = ["指导"] }\n', "utf-8")
    with Memory("memory://", ontology=ontology) as memory:
        say(memory, "我在指导王芳")
        assert values(memory, "mentors") == {"王芳"}


PIECES = st.sampled_from(
    ["住在", "搬到", "辞职", "不是", "以前", "我姐", "说错了", "喜欢", "换成"]
) | st.sampled_from([*"，。？：、 我他在是的了叫", "杭州", "腾讯", "王芳", "去年", "三年", "Rust"])


@given(
    st.lists(st.lists(PIECES, min_size=1, max_size=12).map("".join).filter(str.strip), min_size=1, max_size=3)
)
@settings(derandomize=True, max_examples=30, deadline=None)
def test_any_jumble_of_words_is_read_and_quoted_truly(texts):
    with Memory("memory://") as memory:
        say(memory, "我住在杭州，在腾讯上班", "> 你在哪上班？", *texts)
        quotes = [evidence.quote for fact in memory.timeline(ME) for evidence in fact.evidence]
        assert quotes
        assert all(any(quote in message.text for message in memory.messages()) for quote in quotes)

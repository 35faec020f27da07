"""Kinds of Chinese sentence that are easily misread, each by name."""

import pytest

from graphmem import Memory
from tests.ingest.extractors.local.test_chinese import LATER, ME, say, values
from tests.support.shares import mostly

PROJECT = "the project"
EARLIER = "2024-01-10"


@pytest.fixture
def memory():
    with Memory("memory://", embedder="none") as memory:
        yield memory


STATEMENTS = {
    "a name after a description": ("咱班学委栾杰在中科院上班", "栾杰", "works_at", {"中科院"}),
    "a name after a title": ("我向市场总监尤丽娜汇报", ME, "reports_to", {"尤丽娜"}),
    "a name that is a place": ("我室友米兰在欧莱雅上班", "米兰", "works_at", {"欧莱雅"}),
    "a name that is an everyday word": ("我男友卓越在外面吃饭", ME, "partner_of", {"卓越"}),
    "a double surname": ("我哥哥上官杰住在墨尔本", ME, "sibling_of", {"上官杰"}),
    "the listener's relative": ("你堂弟尹浩在中石油上班呢", "尹浩", "works_at", {"中石油"}),
    "somebody and his wife": ("周末请同事鲁宁和他妻子白露吃饭", "鲁宁", "partner_of", {"白露"}),
    "a self-portrait goes on": ("我住深圳，女朋友叫苏晴，在学日语", ME, "learning", {"日语"}),
    "our company by name": ("咱们飞羚出行的死对头是快兔单车", "飞羚出行", "competitor_of", {"快兔单车"}),
    "the customer stays the subject": (
        "康宁药房是我们速联软件的客户，在南阳",
        "康宁药房",
        "located_in",
        {"南阳"},
    ),
    "they are not we": ("恒远科技是我们的客户，他们用的是金蝶", "恒远科技", "uses", {"金蝶"}),
    "a branch is no seat": ("星辰教育的总部在北京，在上海有分公司", "星辰教育", "located_in", {"北京"}),
    "a project in apposition": ("我们的项目灯塔用的是Vue", "灯塔", "uses", {"Vue"}),
    "a project after its sort": ("我们的订单系统Orion用的是MySQL", "Orion", "uses", {"MySQL"}),
    "a relative named afterwards": ("我妈对海鲜过敏，她叫王桂兰", "王桂兰", "allergic_to", {"海鲜"}),
    "where a relative is": ("我哥林松在成都", "林松", "lives_in", {"成都"}),
    "a small word in a name": (
        "我在云帆软件上班，光年科技是我们的竞品",
        "光年科技",
        "competitor_of",
        {"云帆软件"},
    ),
    "a birthday is no start": ("我的生日是12月3日", ME, "birthday", {"12月3日"}),
    "a label and a colon": ("技术栈：Next.js、Prisma", PROJECT, "uses", {"Next.js", "Prisma"}),
    "a tool by its ending": ("我打字用讯飞输入法", ME, "uses", {"讯飞输入法"}),
    "a test runner is a tool": ("这个项目测试用pytest", PROJECT, "uses", {"pytest"}),
    "a model ends before a plain word": ("我那台雅马哈声音真不错", ME, "owns", {"雅马哈"}),
    "pets in a run-on": ("我家两只龟，大的叫将军小的叫丞相", ME, "owns", {"将军", "丞相"}),
    "not allergic is not however": ("我对虾过敏，对鸡蛋不过敏", ME, "allergic_to", {"虾"}),
    "it turns out": ("原来我对尘螨也过敏", ME, "allergic_to", {"尘螨"}),
    "a taste for the topic": ("今天尝了折耳根，这个我也很讨厌", ME, "dislikes", {"折耳根"}),
    "a verb with no object": ("Rust才叫菜，今年三月才开始学", ME, "learning", {"Rust"}),
    "until now is no end": ("2018年加入小米，一直做到现在", ME, "works_at", {"小米"}),
    "a project handed to me": ("领导今天把青鸟项目塞给我了", ME, "works_on", {"青鸟"}),
}


@mostly(0.8, STATEMENTS.values())
def test_a_statement_is_read(memory, text, subject, relation, expected):
    say(memory, text)
    assert values(memory, relation, subject) == expected


PERIODS = {
    "short years": ("05到10年学过芭蕾", "learning", {"2003": set(), "2008": {"芭蕾"}, "2012": set()}),
    "places in turn": (
        "15年到18年住太原，19年初去了石家庄，住到去年6月，之后就一直在济南了",
        "lives_in",
        {"2017": {"太原"}, "2021": {"石家庄"}, "2024": {"济南"}},
    ),
    "a first title is as old as the job": (
        "来格力八年了。头几年是装配工，21年5月提的车间主任",
        "has_role",
        {"2019": {"装配工"}, "2023": {"车间主任"}},
    ),
    "now, and until when": ("我现在在一汽上班，做到7月底", "works_at", {"2024": {"一汽"}, "2025": set()}),
    "a change to come with 了": ("十月起我就进宏图项目了", "works_on", {"2024": set(), "2025": {"宏图"}}),
    "what will be left holds now": (
        "明年1月从宁波搬到杭州",
        "lives_in",
        {"2024": {"宁波"}, "2025": {"杭州"}},
    ),
}


@mostly(0.5, PERIODS.values())
def test_a_period_is_dated(memory, text, relation, expected):
    say(memory, text)
    assert {year: values(memory, relation, at=f"{year}-07-01") for year in expected} == expected


CHANGES = {
    "a club by its sort": ("我是夕阳红舞蹈队的成员", ["上周退出舞蹈队了"], "member_of", set()),
    "a device by its sort": ("我有一台富士XT4", ["相机啊，三月份就出掉了"], "owns", set()),
    "the topic of a question": ("我在学尤克里里", ["> 琴练得咋样了", "上个月就放弃了"], "learning", set()),
    "a name in a question": ("我在学泰语", ["> 泰语大师，帮我看看", "我三月就没学了"], "learning", set()),
    "a question about an attribute": (
        "我男朋友叫纪云飞",
        ["> 纪云飞生日是不是快了", "上礼拜分手了"],
        "partner_of",
        set(),
    ),
    "changed for me": ("我打字用搜狗输入法", ["儿子昨天给我换成讯飞输入法了"], "uses", {"讯飞输入法"}),
    "a move at the weekend": ("我家在石家庄", ["周末已经举家迁到太原"], "lives_in", {"太原"}),
    "up to today": ("我在做轻断食", ["轻断食到今天为止"], "follows_diet", set()),
    "a migration in two clauses": (
        "我数据库用MySQL",
        ["上周迁移完了，现在用PostgreSQL"],
        "uses",
        {"PostgreSQL"},
    ),
    "a tool that is now forbidden": ("我一直用npm", ["不要用npm了"], "uses", set()),
    "the next job after leaving": ("我在中建上班", ["不在中建了，去了万科"], "works_at", {"万科"}),
    "a contract and a first day": ("我在携程上班", ["已经和蔚来签了合同，8月1日入职"], "works_at", {"蔚来"}),
    "an old graduation": ("我在复旦大学读博", ["我2018年本科毕业"], "studies_at", {"复旦大学"}),
    "the old boss leaves": ("我领导是童剑", ["这周开始归倪红管，童剑调走了"], "reports_to", {"倪红"}),
    "a joke taken back": ("我住在衡阳", ["我搬到巴黎了", "> 真的？", "骗你的"], "lives_in", {"衡阳"}),
}


@mostly(0.7, CHANGES.values())
def test_a_change_is_read(memory, first, then, relation, after):
    say(memory, first, day=EARLIER)
    assert values(memory, relation)
    say(memory, *then)
    assert values(memory, relation) == after


def test_giving_notice_ends_a_job_only_on_its_last_day(memory):
    say(memory, "我在腾讯上班", day=EARLIER)
    say(memory, "已经提离职了，7月15号最后一天")
    assert [values(memory, "works_at", at=at) for at in ("2024-07-01", LATER)] == [{"腾讯"}, set()]


def test_late_news_is_no_correction(memory):
    say(memory, "我朋友林松在广汽上班", day=EARLIER)
    say(memory, "今天才知道，林松三月份就跳到小鹏了")
    assert [values(memory, "works_at", "林松", at) for at in ("2024-02-01", LATER)] == [{"广汽"}, {"小鹏"}]


REPLIES = {
    "two things asked at once": (["> 都报下现居城市和单位", "南宁，南方电网"], "works_at", {"南方电网"}),
    "a question with 什么的": (["> 还没问你是做什么的", "兽医"], "has_role", {"兽医"}),
    "no, and the right value": (["> 你是住九江对吧", "不是哦，景德镇"], "lives_in", {"景德镇"}),
    "no, and a dislike": (["> 你喜欢苦瓜吗？", "不，特别讨厌"], "dislikes", {"苦瓜"}),
    "a list with 还有": (["> 你用什么软件？", "AutoCAD，还有SketchUp"], "uses", {"AutoCAD", "SketchUp"}),
}


@mostly(0.8, REPLIES.values())
def test_a_reply_is_read(memory, texts, relation, expected):
    say(memory, *texts)
    assert values(memory, relation) == expected


NO_FACTS = {
    "a request": "帮我写个脚本，读取CSV文件，用pandas做一下清洗，然后用matplotlib画个图",
    "an edit": "把config里的debug改成false，然后把foo替换成bar",
    "a branch": "从main切到dev分支",
    "a folder": "我把文件放在tmp目录了",
    "a file of the project": "这个项目的README太旧了",
    "a taste for this draft": "我不喜欢这个标题，换一个",
    "a story": "最近在看一部剧，男主是医生，住在上海",
    "a part in a game": "今晚剧本杀我的角色：我叫沈公子，住在上海",
    "people in general": "住在大城市压力大，在体制内工作的也未必轻松",
    "a friend with no name": "我在上海有个朋友，做设计的",
    "a short stay": "我下个月要去长沙住一周",
    "a meal together": "我和小王在一起吃饭呢",
    "a dream": "昨晚做了个梦，我成了宇航员，住在上海",
    "a tutorial": "网上的教程都是用Django写的",
    "tests that pass": "函数删了，测试也过了",
    "a word that holds 别": "写一个快速排序，分别用Java和Rust实现",
    "some people": "昨天同学聚会，有的当了律师",
    "after is not from now on": "家里的网换了个路由器以后好多了",
    "under a folder": "脚本写好了放在scripts下面",
    "once the bonus comes": "等发了奖金提辆保时捷接你",
    "a concert": "我参加了一场演唱会",
    "a car wash": "每次洗完车第二天准下雨",
    "a shopping trolley": "我加入了购物车，还没付款",
}


@mostly(0.8, NO_FACTS.values())
def test_talk_makes_no_fact(memory, text):
    say(memory, text)
    assert memory.timeline(ME) == []
    assert memory.timeline(PROJECT) == []


NO_CHANGES = {
    "a meeting ends": "会议结束了，我马上回",
    "a cake is shared": "苏晴把蛋糕分了，一人一块",
    "a holiday's last day": "今天是假期最后一天",
    "somebody else retires": "我爸退休了，天天钓鱼",
    "one lesson is missed": "今天不学日语了，明天再补",
    "an exam ends": "日语考试结束了",
    "a few days away": "我离开深圳几天",
    "a pet is found again": "年糕昨天走丢了，后来在床底找到了",
    "a thing runs out": "咖啡没了",
    "a tool stops locally": "我把本地的Redis停了",
    "a field is renamed": "这个字段后来改成了title",
    "one night away": "今晚住佛山，看个厂",
    "a friend moves": "这周末搬了一天东西，帮朋友搬家",
    "a trip": "上个月去了杭州，西湖真美",
}


@mostly(0.8, NO_CHANGES.values())
def test_talk_ends_no_fact(memory, text):
    say(
        memory,
        "我在腾讯上班，住在深圳，女朋友叫苏晴，养了只猫叫年糕，在学日语，喜欢咖啡，一直用Redis",
        day=EARLIER,
    )
    before = {fact.object for fact in memory.facts(ME, at=LATER)}
    say(memory, text)
    assert {fact.object for fact in memory.facts(ME, at=LATER)} == before >= {"腾讯", "深圳", "苏晴", "年糕"}

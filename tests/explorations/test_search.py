import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.explorations.models import SourceSession
from explorer.explorations.pages.blocks import fold
from explorer.explorations.search.full_text import search
from explorer.explorations.search.query import Query
from explorer.explorations.search.rounds import rounds
from explorer.explorations.sync.syncer import sync
from tests.support.transcripts import ClaudeLog, CodexLog, tool_use

pytestmark = pytest.mark.django_db

PROMPTS = [
    "Port the parser to C++ and track open-loops",
    "The c compiler has loops open",
    "我们使用React框架构建前端页面",
    "ภาษาไทยไม่มีช่องว่าง",
    'x => y, say "NOT" OR 100% <b>ÜBER</b> 🤔hmm',
    "getUserMedia नमस्ते दुनिया",
]


@pytest.fixture
def stored():
    log = ClaudeLog()
    for prompt in PROMPTS:
        log.turn(prompt, "Yes.")
    log.reply({"type": "thinking", "thinking": "pondering"}, tool_use("a", code="a\nwalrus()"))
    log.result("a", "z " * 500 + "narwhal" + " z" * 500).write()
    sync()


def marked(query, **options):
    hits = search(query, **options)
    return [(hit.beat, *(text for text, is_match in hit.pieces if is_match)) for hit in hits]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("c++", [(1, "C++")]),
        ("open-loops", [(1, "open-loops")]),
        ("open loops", [(1, "open", "loops"), (2, "loops", "open")]),
        ('"loops  open"', [(2, "loops open")]),
        ("compil", [(2, "compil")]),
        ("构建前端", [(3, "构建前端")]),
        ("框", [(3, "框")]),
        ("react", [(3, "React")]),
        ("用React框", [(3, "用React框")]),
        ("前构", []),
        ("ไม่มี", [(4, "ไม่มี")]),
        ("=>", [(5, "=>")]),
        ("%", [(5, "%")]),
        ("say OR", [(5, "say", "OR")]),
        ("<b>über", [(5, "<b>ÜBER")]),
        ("hmm", [(5, "hmm")]),
        ("🤔", [(5, "🤔")]),
        ("दुनिया", [(6, "दुनिया")]),
        ("walrus()", [(6, "walrus()")]),
        ("pondering", [(6, "pondering")]),
        ("narwhal", [(6, "narwhal")]),
        ("UserMedia", []),
        (" ", []),
    ],
)
def test_hits_open_at_their_beat_with_the_match_marked(stored, query, expected):
    assert marked(query) == expected


def test_anywhere_looks_inside_words(stored):
    assert marked("usermedia", anywhere=True) == [(6, "UserMedia")]


def test_a_snippet_is_a_short_line(stored):
    (hit,) = search("narwhal")

    assert len(hit.snippet) < 250
    assert (hit.snippet[0], hit.snippet[-1], hit.role) == ("…", "…", "tool")


def test_pages_and_filters(stored):
    CodexLog().turn("hi", "Yes.").write()
    sync()
    claude = SourceSession.objects.matching(source="claude-code", days=30, project="/home")

    first = search("yes", within=claude, limit=4)
    rest = search("yes", within=claude, before=first[-1].cursor)

    assert [hit.beat for hit in first + rest] == [6, 5, 4, 3, 2, 1]
    assert search("yes")[0].session.source == "codex"
    assert search("yes", within=SourceSession.objects.none()) == []


def test_any_text_is_a_query(stored):
    @given(st.text(st.characters()) | st.text("\"'*^:(){}-+%_\\ aNEAR\0\ud83d"))
    def check(text):
        for hit in search(text):
            assert "".join(piece for piece, _ in hit.pieces) == hit.snippet

    check()
    assert search("word " * 20_000 + " ".join(map(str, range(5000)))) == []


def test_any_run_of_words_from_a_message_finds_it(stored):
    @given(st.integers(0, len(PROMPTS) - 1), st.data())
    def check(index, data):
        words = PROMPTS[index].split()
        start = data.draw(st.integers(0, len(words) - 1))
        query = " ".join(words[start : data.draw(st.integers(start + 1, len(words)))])
        assert index + 1 in [hit.beat for hit in search(query)]

    check()


LINE = 'function mix(left, right = "a b") {'
FILLER = "function other(left) { right }\n" * 200


def test_the_closest_match_is_first_and_pages_keep_that_order():
    log = ClaudeLog().turn("a red  fox").turn("red, fox").turn("a fox that is red")
    log.turn("red " + "grass " * 50 + "fox").turn("the red fox").turn("bored fox, red").write()
    sync()

    paged = search("red fox", limit=1)
    while more := search("red fox", limit=1, before=paged[-1].cursor):
        paged += more

    assert [hit.beat for hit in search("red fox")] == [5, 1, 2, 6, 3, 4]
    assert paged == search("red fox")
    assert [hit.beat for hit in search("red fox", anywhere=True)] == [6, 5, 1, 4, 3, 2]


@pytest.mark.parametrize(
    "write",
    [
        lambda log, text: log.user(text),
        lambda log, text: log.reply(FILLER, tool_use("a", old=FILLER), tool_use("b", new=text)),
        lambda log, text: log.reply(tool_use("a")).result("a", text),
        lambda log, text: log.reply(tool_use("a")).result("a", json.dumps({"source": text})),
    ],
    ids=["prompt", "second call", "result", "result in JSON"],
)
def test_a_pasted_line_is_ranked_excerpted_and_landed_on(write):
    log = write(ClaudeLog().user("Mix them"), f"{FILLER * 3}{LINE}\n{FILLER}")
    log.turn('right = "a b") { and then function mix(left,').write()
    sync()

    hit = search(LINE)[0]
    blocks = fold(hit.session.entry_rows.all(), Query.parse(LINE), hit.position)[hit.beat]
    passages = [block.passage for block in blocks if block.passage]
    passages += [passage for block in blocks for step in block.steps for passage in step.passages]
    (landing,) = (passage for passage in passages if passage.is_hit)

    assert [text for text, is_match in hit.pieces if is_match] == [LINE]
    assert landing.pieces[landing.best] == (LINE, True)


@pytest.mark.parametrize(
    ("query", "text", "before"),
    [
        ("red fox", "red and more red, then a fox", "red and more "),
        ("cart", "descartes, cartel, cart", "descartes, cartel, "),
        ('"use strict"', 'we use strict; "use strict"', "we use strict; "),
    ],
)
def test_the_best_match_is_not_just_the_first(query, text, before):
    assert text[: Query.parse(query).best(text).start] == before


def test_overlapping_matches_make_one_range():
    assert Query.parse("abc bcd x").ranges("abcd x") == [(0, 4), (5, 6)]


def test_rounds_find_each_session_once_however_many_hits_it_has():
    for number in range(60):
        log = ClaudeLog(f"session-{number}")
        for _ in range(200 if number == 30 else 1):
            log.turn("walrus")
        log.write()
    sync()
    found = [
        [each.session.key for each in r.found]
        for r in rounds("walrus", SourceSession.objects.all())
    ]
    assert len(found) > 2
    assert sorted(key for keys in found for key in keys) == sorted(
        f"session-{n}" for n in range(60)
    )

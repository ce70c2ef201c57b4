from datetime import UTC, datetime

import pytest
from django.core.management import CommandError

from explorer.digests.models import Digest
from explorer.digests.ranked_search import rank
from explorer.explorations.models import SourceSession
from tests.support.digests import make_digest, sessions

pytestmark = pytest.mark.django_db

NOW = datetime(2026, 3, 1, tzinfo=UTC)


def scores(query, **options):
    return [(hit.digest.session.key, hit.score) for hit in rank(query, now=NOW, **options)]


@pytest.mark.parametrize(
    ("fields", "score"),
    [
        ({"tags": ["react"]}, 10),
        ({"tags": ["react-native"]}, 7),
        ({"tags": ["preact"]}, 7),
        ({"tags": ["react", "react-native"]}, 10),
        ({"topics": ["React state", "React props"]}, 5),
        ({"summary": "Moved to React."}, 3),
        ({"key_learnings": ["React batches."]}, 3),
        ({"summary": "React.", "key_learnings": ["React batches."]}, 3),
        ({"tools": ["mcp__ReactDocs"]}, 2),
        ({"first_prompt": "why does react do that"}, 1),
        ({"first_prompt": "react", "success": "yes"}, 1 + 2),
        ({"first_prompt": "react", "success": "partial"}, 1),
        ({"first_prompt": "react", "days": 0}, 1 + 5),
        ({"first_prompt": "react", "days": 6}, 1 + 4),
        ({"first_prompt": "react", "days": 15}, 1 + 2.5),
        ({"first_prompt": "react", "days": 30}, 1),
        ({"first_prompt": "react", "days": -9}, 1 + 5),
    ],
)
def test_each_weight(fields, score):
    make_digest("a", now=NOW, **fields)

    assert scores("React") == [("a", score)]


def test_the_words_of_a_query_add_up_and_each_point_has_its_reason():
    make_digest(
        "both", now=NOW, days=12, success="yes",
        tags=["react", "custom-hooks"], topics=["React hooks"], summary="Wrote two hooks.",
    )  # fmt: skip
    make_digest("one", now=NOW, tags=["hooks"])

    best, other = rank("the react hooks", now=NOW)

    assert (best.score, other.score) == ((10 + 5) + (7 + 5 + 3) + 3 + 2, 10)
    assert [str(reason) for reason in best.reasons] == [
        "+10 exact tag “react”",
        "+5 topic “react”",
        "+7 partial tag “hooks”",
        "+5 topic “hooks”",
        "+3 summary or learnings “hooks”",
        "+3 recency",
        "+2 success",
    ]


def test_the_order_is_that_of_the_scores():
    make_digest("topic", now=NOW, days=70, topics=["css"])
    make_digest("fresh", now=NOW, days=3, first_prompt="css")
    make_digest("done", now=NOW, days=80, summary="css", first_prompt="css", success="yes")
    make_digest("tool", now=NOW, days=31, tools=["css"])
    make_digest("part", now=NOW, days=90, tags=["scss"])

    assert scores("css") == [("part", 7), ("done", 6), ("fresh", 5.5), ("topic", 5), ("tool", 2)]


def test_a_tag_of_several_words_is_exact_when_it_is_the_query():
    make_digest("a", now=NOW, tags=["react-hooks"])

    assert (scores("react hooks"), scores('"react hooks"')) == ([("a", 20)], [("a", 10)])


@pytest.mark.parametrize("query", ["vue", "go", "c#", "", "%", "_", "'; --", '"', "\0", "\ud800"])
def test_bonuses_alone_make_no_result(query):
    make_digest("a", now=NOW, days=0, success="yes", tags=["django", "c++"], summary="A good fix.")

    assert scores(query) == []


@pytest.mark.parametrize("query", ["GRÖSSE", "数据库", "индекс", "c++"])
def test_any_script_is_found(query):
    make_digest("a", now=NOW, summary="Größe, 修复了数据库连接, Индексы, C++.")

    assert scores(query) == [("a", 3)]


def test_the_search_follows_a_digest_that_is_rewritten_or_deleted():
    digest = make_digest("a", now=NOW, summary="Fixed the cart.", key_learnings=["Totals round."])
    assert (scores('"the cart"'), scores('"cart totals"')) == ([("a", 3)], [])

    digest.summary = "Fixed the login."
    digest.save()
    assert (scores("cart"), scores("login")) == ([], [("a", 3)])

    session = digest.session
    digest.delete()
    Digest.objects.create(session=session, summary="Other.")
    assert scores("login") == []


def test_filters_narrow_and_the_newer_wins_a_tie():
    make_digest("old", now=NOW, days=90, tags=["css", "ui"], solution_type="bug-fix", project="/a")
    make_digest("new", now=NOW, days=50, tags=["css"], solution_type="feature")

    assert scores("css") == [("new", 10), ("old", 10)]
    assert scores("css", limit=1) == [("new", 10)]
    assert scores("css", tags=["UI", "css"]) == scores("css", solution_type="bug-fix")
    assert scores("css", within=SourceSession.objects.matching(project="/a")) == [("old", 10)]
    assert scores("", tags=["ui"]) == [("old", 0)]


def test_both_commands_give_the_same_hits_with_their_reasons():
    make_digest("a", tags=["typescript", "react"], solution_type="bug-fix", summary="[red]Hooks")
    make_digest("b", tags=["react"])
    query = ("search", "react hooks", "--tags", "typescript,react", "--type", "bug-fix")

    hits = sessions(*query, "--json")

    assert hits == sessions("digest", *query, "--json") == sessions("digest", "--json", *query)
    assert [(hit["id"], hit["score"]) for hit in hits] == [("a", 13)]
    assert hits[0]["reasons"][0] == {"kind": "exact tag", "term": "react", "points": 10}
    assert "[red]Hooks" in sessions(*query)
    assert "No digest matches" in sessions("search", "vue")
    with pytest.raises(CommandError, match="Give a query"):
        sessions("search")

import pytest

from explorer.digests.instructions import diff
from explorer.explorations.models import SourceSession
from tests.support.digests import cart_log, make_digest, sessions

pytestmark = pytest.mark.django_db

REPORTS = ["overview", "stats", "topics", "patterns", "knowledge"]


def fact(text, supported=True):
    return {"text": text, "beat": 1, "supported": supported}


@pytest.fixture
def digests(tmp_path):
    (tmp_path / "AGENTS.md").write_text("- Tests run with pytest.\n")
    cart_log().write()
    shared = {"tags": ["css", "ui"], "solution_type": "bug-fix", "project": str(tmp_path)}
    facts = [fact("Tests run with pytest."), fact("Made up.", supported=False)]
    make_digest("a", days=1, topics=["Layout"], success="yes", complete=True, facts=facts, **shared)
    make_digest("b", days=9, topics=["layout"], success="no", key_learnings=["Use grid."], **shared)
    make_digest("c", days=9, topics=["Auth"], fingerprint="earlier")


@pytest.mark.parametrize("report", REPORTS)
def test_with_no_digest_a_report_says_how_to_get_one(report):
    assert "digest build" in sessions("digest", report)
    assert sessions("digest", report, "--json") is not None


def test_the_counts(digests):
    found = sessions("digest", "overview", "--json")

    assert found["states"] == {"digested": 1, "indexed": 1, "stale": 1, "none": 1}
    assert [(t["name"].lower(), t["sessions"]) for t in found["topics"]] == [
        ("layout", 2),
        ("auth", 1),
    ]
    assert found["outcomes"] == {"yes": 1, "partial": 0, "no": 1, "unclear": 1}
    assert found["tagPairs"] == [{"name": "css + ui", "sessions": 2}]
    assert [span["sessions"] for span in found["activity"]["spans"]] == [2, *[0] * 7, 1, 1]
    assert sessions("analyze", "--type", "tools", "--json") == {
        "tools": [{"name": "Read", "calls": 1, "sessions": 1}]
    }
    assert "css + ui" in sessions("analyze", "--type", "patterns")
    assert "Auth" in sessions("digest", "overview")


def test_knowledge_holds_no_fact_that_its_session_does_not_bear_out(digests):
    (project,) = sessions("digest", "knowledge", "--json")

    assert [(item["text"], item.get("knownIn")) for item in project["items"]] == [
        ("Tests run with pytest.", "AGENTS.md"),
        ("Use grid.", None),
    ]
    assert "beat 1, in AGENTS.md" in sessions("digest", "knowledge")


def test_a_digest_goes_with_its_session(digests):
    SourceSession.objects.filter(key="a").delete()

    assert sessions("digest", "stats", "--json")["digests"] == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_diff_parts_known_from_new_and_writes_nothing(tmp_path, encoding):
    (tmp_path / ".git").mkdir()
    text = (
        "# Shop\r\n\r\n- Prices are stored\r\n  as integer cents.\r\n- Never deploy on Fridays.\r\n"
    )
    (tmp_path / "CLAUDE.md").write_bytes(saved := f"{text}- The API port is 80.".encode(encoding))
    new = ["Deploy on Fridays.", "The API port is 8080.", "Redis holds the carts."]
    facts = [fact("We store prices in integer cents."), *map(fact, new), fact("Made up.", False)]

    found = diff(facts, str(tmp_path / "packages" / "cart"))

    assert [passage.text for _, passage in found.known] == ["- Prices are stored as integer cents."]
    assert found.markdown.splitlines() == [f"- {line}" for line in new]
    assert (tmp_path / "CLAUDE.md").read_bytes() == saved


@pytest.mark.parametrize("project", ["", "relative", "/no/such/folder", "/nul\0"])
def test_without_a_project_folder_every_fact_is_new(project):
    found = diff([fact("Redis holds the carts.")], project)

    assert (found.files, len(found.new)) == ((), 1)

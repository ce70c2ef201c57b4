import re
from datetime import UTC, datetime, timedelta
from html import unescape

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from explorer.explorations import SavedExplorationStore
from explorer.explorations.sync.syncer import sync, sync_file
from tests.support.transcripts import SESSION, ClaudeLog, CodexLog, tool_use

pytestmark = pytest.mark.django_db

FRAGMENT = {"HX-Request": "true"}


@pytest.fixture
def get(client):
    def fetch(path, status=200, **query):
        address = path if path.startswith("/") else f"/explorations/{path}"
        response = client.get(address, query, headers=FRAGMENT | {"Host": "localhost"})
        assert response.status_code == status, response.text
        return response.text

    return fetch


@pytest.fixture
def post(client):
    def send(path, **form):
        return client.post(f"/explorations/{path}", form, headers=FRAGMENT | {"Host": "localhost"})

    return send


def titles(html):
    return re.findall(r'class="item-title[^>]*>([^<]*)<', html)


def follow_more(get, html):
    found = titles(html)
    while more := re.search(r'id="more"[^>]*hx-get="([^"]*)"', html):
        found += titles(html := get(unescape(more[1])))
    return found


def test_the_list_shows_thirty_days_and_filters_by_project_and_tool(get):
    ClaudeLog("old", at=datetime.now(UTC) - timedelta(days=31)).turn("old").write()
    ClaudeLog("new", at=datetime.now(UTC) - timedelta(days=29)).turn("new").write()
    CodexLog().turn("codex").write()
    sync()

    assert titles(get("")) == ["codex", "new"]
    assert "1 older" in get("")
    assert titles(get("", days="all", project="/home/ada/shop")) == ["new", "old"]
    assert titles(get("", tool="codex")) == ["codex"]
    assert titles(get("", q="old")) == ["old"]
    assert "No session passes these filters" in get("", tool="pi")


def test_more_reaches_every_session_once(get):
    for number in range(45):
        ClaudeLog(f"s{number}").turn(f"needle {number}", "needle").turn("needle").write()
    sync()
    expected = sorted(f"needle {number}" for number in range(45))

    assert sorted(follow_more(get, get(""))) == expected
    assert sorted(follow_more(get, get("", q="needle"))) == expected


def test_a_sub_agent_is_under_its_parent_and_its_beat(get):
    began = datetime.now(UTC) - timedelta(hours=1)
    path = ClaudeLog(at=began).turn("delegate").write()
    child = ClaudeLog().user("look around", isSidechain=True).reply("Seen.", isSidechain=True)
    child.write(path.with_suffix("") / "subagents" / "agent-a1.jsonl")
    sync()
    parent = sync_file(path)[0]

    assert titles(get("")) == ["delegate"]
    link = f'href="{parent.subagents.get().get_absolute_url()}"'
    for tab in ("", "/beats", "/transcript"):
        assert link in get(parent.get_absolute_url() + tab)
    assert link in get("")


def test_a_hit_opens_on_its_page_unfolded_and_marked_however_deep_it_lies(get):
    log = ClaudeLog()
    for number in range(150):
        log.turn(f"prompt {number}")
    log.user("last").reply(tool_use("a")).result("a", "x " * 9000 + "zebra crossing")
    session = sync_file(log.write())[0]

    link = unescape(re.search(r'class="snippet" href="([^"]*)"', get("", q="zebra"))[1])
    page = get(link)

    assert '<details class="work" open>' in page
    assert "<mark data-best>zebra</mark> crossing" in page
    assert 'id="beat-151"' in page
    assert "prompt 3<" not in page
    assert get(f"sessions/{session.pk}/messages/302") == "x " * 9000 + "zebra crossing"
    assert "prompt 120" in get(f"sessions/{session.pk}/beats", beat=121)
    assert "prompt 120" in get(f"sessions/{session.pk}/transcript", beat=121)


def test_each_compaction_is_measured_against_what_it_replaced(get):
    log = ClaudeLog().turn("use port 8123").compact("Nothing.").turn("use port 9456")
    session = sync_file(log.compact("Still nothing.").turn("go on").write())[0]

    first, second = (get(f"sessions/{session.pk}/compactions", page=n) for n in (1, 2))

    assert 'title="8123"' in first
    assert 'title="9456"' not in first
    assert 'title="9456"' in second
    assert 'title="8123"' not in second


@pytest.mark.parametrize(
    "value", ["", "-0.5", "9" * 30, "٣", "\0", '"(*', "a-b", "x" * 5000], ids=len
)
def test_odd_parameters_break_no_page(get, value):
    session = sync_file(ClaudeLog().turn("a").compact("b").turn("c").write())[0]
    tabs = [f"sessions/{session.pk}/{tab}" for tab in ("beats", "transcript", "compactions")]
    odd = dict.fromkeys(["days", "from", "before", "seen", "page", "beat", "at", "session"], value)
    for path in ["", "inferred", *tabs]:
        get(path, **odd)
        get(path, q=value, project=value, tool=value, **odd)
    get("exploration", 404, of=value)
    get("exploration", 404, **{"in": value, "saved": value})


def test_a_session_is_reached_by_its_id(client, get):
    session = sync_file(ClaudeLog().turn("a").write())[0]
    response = client.get(f"/explorations/id/{SESSION[:8]}", headers={"Host": "localhost"})
    assert response.url == session.get_absolute_url()
    get("id/nosuchid", 404)
    get(f"sessions/{'9' * 30}", 404)
    get(f"sessions/{session.pk}/beats/7/explore", 404)


def test_one_refused_upload_stops_no_other(post, tmp_path):
    good = ClaudeLog().turn("uploaded").write(tmp_path / "good.jsonl").read_bytes()
    files = [SimpleUploadedFile("bad.jsonl", b'{"a": 1}'), SimpleUploadedFile("good.jsonl", good)]
    text = post("upload", files=files).text
    assert "Added 1 session" in text
    assert "<b>bad.jsonl</b>: Its format is unknown" in text


def test_the_page_saves_only_in_the_folders_it_offers(get, post, tmp_path, tmp_path_factory):
    session = sync_file(ClaudeLog(cwd=str(tmp_path)).turn("a").write())[0]
    elsewhere = tmp_path_factory.mktemp("elsewhere")

    assert post(f"exploration/save?of={session.pk}", name="x", folder=elsewhere).status_code == 400
    assert post(f"exploration/save?of={session.pk}", name=" ", folder=tmp_path).status_code == 400
    assert not list(elsewhere.iterdir())
    post(f"exploration/save?of={session.pk}", name="../x", folder=tmp_path)
    SavedExplorationStore(elsewhere).save(SavedExplorationStore(tmp_path).get("../x"))
    get("exploration", 404, **{"in": elsewhere, "saved": "x.json"})
    assert titles(get("saved")) == ["../x"]


def test_broken_manifests_and_missing_members_are_shown(get, tmp_path):
    sync_file(ClaudeLog(cwd=str(tmp_path / "below")).turn("a").write())
    folder = SavedExplorationStore(tmp_path).folder
    folder.mkdir(parents=True)
    (folder / "broken.json").write_text('{\n\n"members": 3}')
    (folder / "gone.json").write_text('{"members": ["codex:gone"]}')

    assert "broken.json</code>, line 3" in get("saved")
    assert ">missing<" in get("exploration", **{"in": tmp_path, "saved": "gone.json"})

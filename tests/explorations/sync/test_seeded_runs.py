"""A Run's seed belongs to the session that it was copied from."""

import pytest

from explorer.digests.evidence import gather
from explorer.digests.insights import stats, tools
from explorer.digests.scopes import Scope
from explorer.explorations.models import SourceSession
from explorer.explorations.search.full_text import search
from explorer.explorations.sync.syncer import sync
from explorer.runs.files import directory
from explorer.transcripts import umwelten
from explorer.transcripts.beats import context_of
from tests.support.histories import new_run, take_turn
from tests.support.transcripts import ClaudeLog, tool_use

pytestmark = pytest.mark.django_db


@pytest.fixture
def source():
    log = ClaudeLog().user("Fix the walrus").reply(tool_use("a", file_path="walrus.py"))
    log.result("a", "tusks").reply("Fixed.").turn("And its tusks?").write()
    sync()
    return SourceSession.objects.get()


@pytest.fixture
def run_id(source):
    directory.rewrite(run_id := new_run(context_of(source.entries())))
    return run_id


def test_a_run_that_added_nothing_is_not_listed(source, run_id):
    sync()

    assert list(SourceSession.objects.all()) == [source]


def test_only_what_a_run_added_is_found_and_counted(source, run_id):
    take_turn(run_id, "What of the narwhal?", tools=True)
    sync()
    run, every = SourceSession.objects.get(key=run_id), SourceSession.objects.matching()

    assert {hit.session for hit in search("walrus") + search("alru", anywhere=True)} == {source}
    assert [(hit.session, hit.beat) for hit in search("narwhal")] == [(run, 1)]
    assert {each.session for each in gather("walrus", Scope(every), 4000).sources} == {source}
    counted = {tool["name"]: tool["calls"] for tool in tools(every, 5)["tools"]}
    assert counted == {"Read": 1, "calculator": 1}
    assert (stats(every)["beats"], stats(every)["toolCalls"], run.files) == (3, 2, [])
    said = [message.text for message in context_of(run.entries()) if message.role != "system"]
    assert said[:6] == [message.text for message in context_of(source.entries())]


def test_a_store_that_indexed_the_seeds_is_corrected(source, run_id, monkeypatch):
    take_turn(run_id)
    directory.rewrite(bare := new_run(context_of(source.entries())))
    with monkeypatch.context() as earlier:
        earlier.setattr(umwelten, "_seed_length", lambda path: 0)
        earlier.setattr("explorer.explorations.sync.parser.READERS_VERSION", "v1")
        sync()
    assert len({hit.session for hit in search("walrus")}) == 3

    sync()

    assert {hit.session for hit in search("walrus")} == {source}
    assert {session.key for session in SourceSession.objects.all()} == {source.key, run_id, bare}

"""One of everything that the app stores. As a command, it keeps that as tests/fixtures/NAME."""

import csv
import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.comparisons import PageRun, press, reader
from tests.support.digests import cart_log, script
from tests.support.fake_provider import Answer, FakeProvider
from tests.support.server import Server
from tests.support.transcripts import ClaudeLog
from tests.support.usage import BilledLog

FIXTURES = Path(__file__).parents[1] / "fixtures"
DATABASE = "explorer.sqlite3"
MANIFESTS = Path(".umwelten", "explorations")
SESSION = "claude-code:cart"
BILLED = "claude-code:billed"
UPLOADED = "claude-code:uploaded"
PIN = "Prices are in cents"
FOLDERS = ("drafts", "recall", "uploads")
"""Those of the data folder that the database cannot rebuild."""


def furnish(server, provider):
    """Returns the fullest run."""
    cart_log().compact("They fixed cart.py.").turn("And the tax?", "It is 19%.").write(
        server.home / ".claude" / "projects" / "shop" / "cart.jsonl"
    )
    provider.script = script()
    server.run("sessions", "digest", "build", check=True)
    server.run("explorations", "save", "Cart work", SESSION, check=True)

    provider.script = _reader_who_learns
    probe = {"0-strategy": "", "0-question": "What next?", "0-on": "on"}
    assert press(server, "/probe-sets/save", name="Mine", **probe).is_success
    run = PageRun.with_ports(server)
    run.press("/pin", fact="port 9312")
    run.press("/turns/2/compare/start", budget=260, with_model="on")
    run.compared()
    run.press("/turns/2/compare/quiz", count=2)
    run.compared()
    run.press("/turns/2/compare/try", text="Which port has search?", context=["full", "truncate"])
    run.compared()
    run.press("/turns/2/probes/compare:learnings/adopt")
    provider.queue(Answer(status=401, error="No such key."))
    run.ask("This one fails")
    provider.queue(Answer("Oui, ça marche: 端口 8471.", reasoning="They ask in French."))
    run.ask("Ça marche ?")
    run.post("fork", turnIndex=1).raise_for_status()

    tools = PageRun(server)
    provider.queue(Answer(tool_calls=[("calculator", {"expression": "6 * 7"})]), "42.")
    tools.ask("Multiply")
    return run


def furnish_sessions(server):
    """An upload, and a billed session with a draft. Returns the id that it was resumed under."""
    log = BilledLog("billed").user("Fix the cart").use("Bash", "1 failed", command="pytest")
    log.reply("It rounds twice.").lose_cache(minutes=30).turn("Now the tax", "It is 19%.")
    log.write(server.home / ".claude" / "projects" / "shop" / "billed.jsonl")
    resumed = server.run("resume", BILLED, "--project", server.home, "--json", check=True)
    successor = json.loads(resumed.stdout)
    Path(successor["path"]).unlink()  # It names this machine's folders. Its archive is what counts.
    server.run("sessions", "sync", check=True)
    assert press(server, f"{session_url(server, BILLED)}/compact/change", fact=PIN).is_success
    log = ClaudeLog("uploaded").turn("What is in the parcel?", "Two teapots.")
    file = log.write(server.home / "uploaded.jsonl")
    server.client.post(
        "/explorations/upload",
        files={"files": (file.name, file.read_bytes())},
        headers={"X-CSRFToken": server.client.cookies["csrftoken"], "HX-Request": "true"},
    ).raise_for_status()
    return successor["nativeId"]


def session_url(server, session_id):
    return server.client.get(f"/explorations/id/{session_id}").headers["Location"]


def _reader_who_learns(body):
    reply = reader(body)
    if reply.startswith('{"summary"'):
        return json.dumps(json.loads(reply) | {"facts": ["Billing is on port 8471."]})
    return reply


def shown_run(server, run_id):
    run = server.client.get(f"/api/runs/{run_id}?full=1").raise_for_status().json()
    del run["sessionDir"]
    return run | server.client.get(f"/api/runs/{run_id}/context").json()


def shown_session(server, session_id=SESSION):
    session = json.loads(server.run("sessions", "show", session_id, "--json", check=True).stdout)
    return {key: value for key, value in session.items() if key != "path"}


def shown_calls(server):
    table = server.run("report", BILLED, "--csv", check=True).stdout
    return list(csv.DictReader(table.splitlines()))


def keep(target):
    target.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as home, FakeProvider() as provider:
        with Server(home, provider.env) as server:
            run = furnish(server, provider)
            successor = furnish_sessions(server)
            ids = [path.parent.name for path in server.data_dir.glob("*/meta.json")]
            shown = {
                "exported": run.id,
                "runs": {run_id: shown_run(server, run_id) for run_id in ids},
                "session": shown_session(server),
                "uploaded": shown_session(server, UPLOADED),
                "calls": shown_calls(server),
                "successor": successor,
            }
        (target / "shown.json").write_text(json.dumps(shown) + "\n")
        shutil.copytree(server.data_dir / run.id, target / "run")
        shutil.copytree(server.home / MANIFESTS, target / "manifests")
        for name in FOLDERS:
            shutil.copytree(server.data_dir / name, target / "folders" / name)
        with closing(sqlite3.connect(server.data_dir / DATABASE, isolation_level=None)) as database:
            _forget_where_it_was_made(database, home)
            database.execute("VACUUM INTO ?", [str(target / DATABASE)])
    for file in filter(Path.is_file, target.rglob("*")):
        for place in (home, sys.prefix, str(FIXTURES.parents[1])):
            assert place.encode() not in file.read_bytes(), f"{file} names {place}"


def _forget_where_it_was_made(database, home):
    query = """SELECT tables.name, columns.name FROM sqlite_master tables,
        pragma_table_info(tables.name) columns WHERE columns.name IN ('path', 'value')"""
    for table, column in database.execute(query).fetchall():
        change = f"UPDATE {table} SET {column} = replace({column}, ?1, '/home/example')"
        database.execute(f"{change} WHERE instr({column}, ?1)", [home])


if __name__ == "__main__":
    keep(FIXTURES / sys.argv[1])

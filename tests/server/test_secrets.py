"""No key reaches anything that the real server shows or keeps, even from a provider's echo."""

import io
import re
import zipfile

import pytest

from tests.support.fake_provider import Answer
from tests.support.runs import ApiRun, probe_of
from tests.support.server import Server

pytestmark = pytest.mark.slow

KEY = "sk-never-to-be-seen-4711"
KEYED = ("vllm", "openrouter", "anthropic", "google")
ECHO = f"The key {KEY} is not allowed to do that."


def test_no_key_is_in_a_page_an_export_a_file_or_the_log(provider, tmp_path):
    provider.script = lambda body: (
        Answer(status=403, error=ECHO) if probe_of(body) == "done" else None
    )
    env = provider.env | {f"{name.upper()}_API_KEY": KEY for name in KEYED}
    seen = {}
    with Server(tmp_path, env) as server:

        def visit(path):
            response = server.client.get(path, follow_redirects=True)
            assert response.status_code == 200, path
            seen[path] = response.content
            return response

        for name in KEYED:
            run = ApiRun(server, answerModel=f"{name}/scripted")
            events = run.ask("Works")
            assert KEY in str(provider.headers[-1])
            provider.queue(Answer(status=401, error=ECHO))
            events += run.ask("Refused")
            provider.queue(Answer("Half", error=ECHO))
            events += run.ask("Fails inside the stream")
            provider.queue(Answer(status=429, error=ECHO))
            events += run.ask("Is retried")
            assert "[hidden]" in str(events)
            seen[f"the events of {name}"] = str(events).encode()

            for page in ("", "/context", "/report/", "/report.json", "/report.csv"):
                visit(run.url + page)
            visit(f"{run.url}/turns/0/probes/title/request")
            visit(f"{run.path}?full=1")
            visit(f"/admin/runs/run/{run.id}/change/")
            with zipfile.ZipFile(io.BytesIO(visit(f"{run.url}/export.zip").content)) as export:
                seen |= {f"exported {entry}": export.read(entry) for entry in export.namelist()}
        for path in ("/", "/models", "/api/defaults", "/admin/runs/turn/", "/admin/runs/card/"):
            visit(path)
        doctor = server.run("doctor")
        seen["doctor"] = (doctor.stdout + doctor.stderr).encode()
        server.kill()  # Leaves the database's write-ahead log to be read too.
    seen |= {str(file): file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    for kind in (r"\.sqlite3$", r"server\.log$", r"^exported .*fanout\.jsonl$"):
        assert any(re.search(kind, place) for place in seen)
    assert [place for place, content in seen.items() if KEY.encode() in content] == []

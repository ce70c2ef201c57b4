"""The HTTP contract, against the real server."""

import codecs

import pytest

from explorer.common import limits
from tests.support.runs import ApiRun

PROBE_IDS = ["title", "intent", "done", "open-loops", "through-line-and-facts", "truncate"]


def test_defaults_and_strategies(app):
    defaults = app.client.get("/api/defaults").json()
    assert [probe["id"] for probe in defaults["probes"]] == PROBE_IDS
    assert defaults["answerModel"] == {"provider": "vllm", "name": "scripted"}
    strategies = {s["id"]: s for s in app.client.get("/api/strategies").json()}
    assert set(strategies["truncate"]) == {"id", "name", "description"}
    assert ApiRun(app, probes=defaults["probes"]).created["probes"] == defaults["probes"]


@pytest.mark.parametrize("path", ["/", "/index.html"])
def test_the_page_is_served(app, path):
    assert "Answer model" in app.client.get(path).text


def test_a_turn_streams_its_answer_and_then_its_probes(app, model):
    model.queue("Eight kilowatts.")
    events = ApiRun(app).ask("Which heat pump?")
    assert [event["type"] for event in events] == [
        *("answer-start", "delta", "delta", "answer", "fanout-start"),
        *["probe"] * 6,
        "turn-complete",
    ]
    assert events[1]["delta"] + events[2]["delta"] == events[3]["text"] == "Eight kilowatts."
    assert [probe["id"] for probe in events[4]["probes"]] == PROBE_IDS
    run = events[-1]["run"]
    [turn] = run["turns"]
    assert (turn["userText"], turn["status"], run["messageCount"]) == (
        "Which heat pump?",
        "complete",
        3,
    )
    assert turn["contextTokensBefore"] < turn["contextTokensAfter"] == run["contextTokens"]
    assert {r["probeId"]: r for r in turn["fanout"]} == {
        event["result"]["probeId"]: event["result"] for event in events[5:-1]
    }


def test_only_the_newest_turn_carries_replacements_unless_asked(app):
    run = ApiRun(app)
    run.ask("One")
    run.ask("Two")

    def carried(turns):
        return ["replacement" in turn["fanout"][-1] for turn in turns]

    assert carried(run.get()["turns"]) == [False, True]
    assert carried(run.get(full=1)["turns"]) == [True, True]


def test_the_lean_form_holds_one_turn_and_no_replacement(app):
    run = ApiRun(app)
    run.ask("One")
    lean = list(run.events("Two", lean=1))[-1]["run"]
    whole = run.get()
    for result in whole["turns"][1]["fanout"]:
        result.pop("replacement", None)
    assert lean == run.get(lean=1) == whole | {"turns": whole["turns"][1:]}
    assert (lean["turnCount"], ApiRun(app).get(lean=1)["turns"]) == (2, [])


def test_a_model_splits_on_its_first_slash_and_a_bare_name_falls_back(app):
    run = ApiRun(app, answerModel="gemma", fanoutModel="openrouter/openai/gpt-5.4-nano").created
    assert run["answerModel"] == {"provider": "vllm", "name": "scripted"}
    assert run["fanoutModel"] == {"provider": "openrouter", "name": "openai/gpt-5.4-nano"}
    assert "names no provider" in run["notices"][0]


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (b"{", 400, "not valid JSON"),
        (b"[]", 400, "JSON object"),
        (b'{"useTools": "yes"}', 400, "useTools"),
        (b'{"systemPrompt": "\\ud83d"}', 400, "not valid JSON"),
        (b'{"answerModel": "nobody/x"}', 400, "ollama"),
        (b'{"answerModel": {"provider": "vllm", "name": ""}}', 400, "provider/model"),
        (b'{"probeSet": "None"}', 400, "Standard, Warm"),
        (b'{"probes": [{"id": "a"}]}', 400, "needs a question"),
        (b'{"probes": [{"id": "a", "kind": "baseline", "strategyId": "x"}]}', 400, "truncate"),
        (b'{"probes": [{"id": "a", "question": "?"}, {"id": "a", "question": "?"}]}', 400, "Two"),
        (b'{"probes": [%b{}]}' % (b"{}," * limits.PROBES_PER_RUN), 413, "at most"),
        (b'{"x": %b%b}' % (b"[" * 100, b"]" * 100), 400, "nests deeper"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_run_is_refused_with_the_cause(app, body, status, message):
    response = app.client.post(
        "/api/runs", content=body, headers={"Content-Type": "application/json"}
    )
    assert response.status_code == status
    assert message in response.json()["error"]


def test_a_bad_question_never_enters_the_run(app):
    run = ApiRun(app)
    assert [run.post("ask", **body).status_code for body in ({}, {"text": 3}, {"text": " "})] == [
        400
    ] * 3
    assert run.post("ask", text="x" * (limits.QUESTION_BYTES + 1)).status_code == 413
    assert app.client.post(f"{run.path}/ask", content=b'{"text": "\xff"}').status_code == 400
    as_a_form = {"Content-Type": "text/plain", "Origin": app.url}
    refused = app.client.post(f"{run.path}/ask", content=b'{"text": "Hi"}', headers=as_a_form)
    assert "application/json" in refused.json()["error"]
    assert run.get()["turns"] == []


@pytest.mark.parametrize("sent_as", [None, "text/plain", "application/x-www-form-urlencoded"])
@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_a_script_may_send_its_json_as_any_type_and_with_a_bom(app, sent_as, mark):
    headers = {"Content-Type": sent_as} if sent_as else {}
    body = mark + b'{"systemPrompt": "Be brief."}'
    created = app.client.post("/api/runs", content=body, headers=headers).json()
    assert created.get("systemPrompt") == "Be brief."


def test_control_characters_in_a_question_break_no_page(app, model):
    question = "a\0b \x1b[31m \u2028 \ufffe \r c"
    model.script = lambda body: question
    run = ApiRun(app)
    assert run.ask(question)[-1]["run"]["turns"][0]["userText"] == question
    assert model.requests[0]["messages"][-1]["content"] == question
    for page in ("", "/context", "/report/", "/report.csv", "/export.zip"):
        assert app.client.get(run.url + page).status_code == 200


def test_unknown_runs_routes_and_baselines(app):
    run = ApiRun(app)
    run.ask("Hi")
    for response, status, message in [
        (app.client.get("/api/runs/none"), 404, "No such run."),
        (app.client.post("/api/runs/none/ask", json={"text": "Hi"}), 404, "No such run."),
        (app.client.get("/api/runs"), 404, "No route for GET /api/runs"),
        (app.client.get("/x"), 404, "No route for GET /x"),
        (run.post("continue-from", turnIndex=0, probeId="title"), 400, "That probe has no context"),
        (run.post("continue-from", turnIndex=10**19, probeId="truncate"), 400, "This run has no"),
        (run.post("undo"), 400, "There is nothing to undo"),
    ]:
        assert (response.status_code, response.json()["error"][: len(message)]) == (status, message)

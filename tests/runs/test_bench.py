"""The `bench` command, against a scripted server with a prefix cache."""

import io
import json

import pytest
from django.core.management import CommandError, call_command

from tests.support.fake_provider import Answer
from tests.support.runs import probe_of


def bench(*options, model="vllm/scripted"):
    call_command("bench", "--model", model, *options, stdout=(out := io.StringIO()))
    return out.getvalue()


def test_each_way_starts_cold_and_pays_for_what_it_rebuilds(provider):
    ways = {way["id"]: way for way in json.loads(bench("--json"))["ways"]}
    assert list(ways) == ["original", "parallel", "standard", "warm"]
    assert all(way["contextTokens"] == pytest.approx(1400, rel=0.1) for way in ways.values())
    assert all("nextFirstTokenMs" in way and "errors" not in way for way in ways.values())
    contexts = {name: way["contextsEvaluated"] for name, way in ways.items()}
    assert contexts["warm"] < 0.25 < 1 < contexts["standard"] < 1.3 < 2 < contexts["original"]
    answers = [body["messages"] for body in provider.requests if len(body["messages"]) == 2]
    marks = [messages[0]["content"] for messages in answers if "building" in messages[0]["content"]]
    assert len(set(marks)) == len(marks) == 5


def test_the_table_admits_what_was_not_reported_and_what_failed(provider):
    provider.script = lambda body: (
        Answer(status=400, error="no titles")
        if probe_of(body) == "title"
        else Answer("Fine.", usage={"cached": None})
    )
    table = bench("--way", "warm", "--tokens", "200")
    for text in ("unknown", "Cached counts were not reported", "no titles"):
        assert text in table


@pytest.mark.parametrize(("reply", "spends"), [("y\n", True), ("\n", False), (None, False)])
def test_it_asks_before_it_spends(provider, monkeypatch, capsys, reply, spends):
    monkeypatch.setenv("CONTEXT_EXPLORER_ASK_ABOVE", "0.05")
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    monkeypatch.setattr("sys.stdin", stdin := io.StringIO(reply))
    stdin.isatty = lambda: reply is not None
    if spends:
        bench("--way", "warm", model="openai/gpt-4o")
    else:
        with pytest.raises(CommandError, match="Add --yes" if reply is None else "Nothing was"):
            bench("--way", "warm", model="openai/gpt-4o")
    assert " out, about $0." in capsys.readouterr().err
    assert bool(provider.requests) == spends


def test_a_context_too_large_for_the_window_is_refused(provider):
    with pytest.raises(CommandError, match="window of 32,768"):
        bench("--tokens", "40000")

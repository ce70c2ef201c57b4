"""`compact --format`."""

import io
import json

import pytest
from django.core.management import CommandError, call_command

from tests.support.native_lists import LISTS, Step

pytestmark = pytest.mark.django_db

KEY = "sk-ant-" + "a1B2" * 10
SCRIPT = [
    (
        f"Use {KEY}, né {number}",
        True,
        [Step("", [(f"c{number}", {"body": "b"}, "log " * 900)], True, False)],
    )
    for number in range(3)
]
ITEMS = list(LISTS["anthropic"][0](SCRIPT))


@pytest.fixture
def compact(monkeypatch):
    def compact(*arguments, piped=b"", parse=json.loads):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(piped)))
        out = io.StringIO()
        call_command("compact", *map(str, arguments), stdout=out, stderr=io.StringIO())
        return parse(out.getvalue())

    return compact


@pytest.mark.parametrize("format", LISTS)
def test_a_piped_list_comes_back_shorter_in_its_format(compact, format):
    build, check = LISTS[format]
    items = list(build(SCRIPT))
    shorter = compact("-", "--format", format, "--keep-turns", 1, piped=json.dumps(items).encode())
    check(shorter)
    assert shorter[-3:] == items[-3:]
    assert len(str(shorter)) < len(str(items)) * 0.7

    lines = "\r\n".join(map(json.dumps, items)).encode()
    printed = compact("-", "--keep-turns", 1, piped=lines, parse=str.splitlines)
    assert list(map(json.loads, printed)) == shorter


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_request_keeps_all_else_and_its_system_prompt_counts(compact, tmp_path, encoding):
    request = {"model": "m", "seed": 2**70, "system": "Be brief. " * 100, "messages": ITEMS}
    path = tmp_path / "request.json"
    path.write_text(json.dumps(request, ensure_ascii=False), encoding)

    report = compact(path, "--format", "auto", "--json")
    bare = compact("-", "--json", piped=json.dumps(ITEMS).encode())

    assert report["native"] == request | {"messages": bare["native"]}
    assert report["tokensBefore"] == bare["tokensBefore"] + 250


@pytest.mark.django_db(transaction=True)
def test_keys_are_masked_for_a_hosted_model_and_stay_in_what_is_kept(
    compact, provider, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    summary = ("--strategy", "through-line-warm", "--model", "openai/gpt-4o", "--keep-turns", 1)
    shorter = compact("-", *summary, piped=json.dumps(ITEMS).encode())
    assert "[masked]" in str(provider.requests) and KEY not in str(provider.requests)
    assert shorter[-3:] == ITEMS[-3:]


@pytest.mark.parametrize(
    ("arguments", "piped", "complaint"),
    [
        (["-"], b'{"role": "user"}\n{"a": ', "Standard input is not JSON: .* line 2"),
        (["-"], b'{"messages": []}\n{"messages": []}', "holds 2 conversations"),
        (["-"], b'{"type": "session"}\n{"type": "message"}', "For a transcript"),
        (["-"], b'{"a": 1}', "holds no list of messages"),
        (["-"], b"[]", "nothing to compact"),
        (["-", "--format", "gemini"], json.dumps(ITEMS).encode(), "anthropic, not gemini"),
        (
            ["claude-code:1", "--format", "auto"],
            b"",
            "For a transcript or a session, give its name",
        ),
        (["-", "--whole"], b"[]", "do not go with --format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(compact, arguments, piped, complaint):
    with pytest.raises(CommandError, match=complaint):
        compact(*arguments, piped=piped)

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compaction import ToolCall, assistant, lost_literals, system, tool_result, user
from compaction.literals.finder import find_literals, literals_of
from compaction.literals.loss import mark_lost
from compaction.literals.priority import rank
from compaction.scorecard import score
from tests.support.conversations import texts


@pytest.mark.parametrize(
    ("text", "kind", "literal"),
    [
        ("(see https://example.org/a?b=1).", "url", "https://example.org/a?b=1"),
        ("in src/app.py.", "path", "src/app.py"),
        ("at /usr/local/bin, then", "path", "/usr/local/bin"),
        ("at ~/notes", "path", "~/notes"),
        ("open C:\\work\\a.txt now", "path", "C:\\work\\a.txt"),
        ("the README.md file", "path", "README.md"),
        ("файл данные/отчёт.csv готов", "path", "данные/отчёт.csv"),
        ("call self.loadUser()", "identifier", "loadUser"),
        ("set MAX_SIZE", "identifier", "MAX_SIZE"),
        ("an HTTPServer", "identifier", "HTTPServer"),
        ("使用user_id字段", "identifier", "user_id"),
        ("run `git log --oneline` now", "command", "git log --oneline"),
        ("try\n$ ls -la\n", "command", "ls -la"),
        ("it says error: no such row. Then it ends.", "error", "error: no such row"),
        ("fatal: not a repository\nnext", "error", "fatal: not a repository"),
        ("costs $1,200.50.", "number", "1,200.50"),
        ("on 2026-03-01", "number", "2026-03-01"),
        ("since v1.2.3", "number", "v1.2.3"),
        ("commit 9fceb02d", "number", "9fceb02d"),
        ("ticket OPS-142", "number", "OPS-142"),
        ("ask Maria Lopez today", "name", "Maria Lopez"),
        ("письмо от Ивана", "name", "Ивана"),
        ("これはサーバーです", "name", "サーバー"),
    ],
)
def test_finds(text, kind, literal):
    assert [(found.kind, found.text) for found in find_literals(text)] == [(kind, literal)]
    assert literals_of(user(text)) == {literal: kind}


@pytest.mark.parametrize(
    "text", ["Yes. Either and/or, e.g. this.", "</div>", "  12→x\n13\ty", r"a\nThe"]
)
def test_prose_markup_and_line_numbers_are_not_literals(text):
    assert (find_literals(text), literals_of(user(text))) == ([], {})


@given(texts | st.text("aA1_/.:` \n$"))
def test_positions_are_exact_and_marking_loses_no_text(text):
    found = find_literals(text)
    assert all(text[literal.start : literal.end] == literal.text for literal in found)
    pieces = mark_lost(text, {literal.text for literal in found})
    assert "".join(getattr(piece, "text", piece) for piece in pieces) == text


def test_only_lost_literals_are_marked():
    before, marked, after = mark_lost("a user_id and order_id here", {"order_id"})
    assert (before, marked.text, after) == ("a user_id and ", "order_id", " here")


def test_a_literal_must_stand_whole_but_may_stand_inside_a_path():
    before = [user("ports 80 and 8080 in price_list")]
    after = [user("8080 in shop/price_list.py")]
    assert lost_literals(before, after) == {"80": "number"}
    assert score(before, after).literals.share == 2 / 3


def test_tool_arguments_count_unescaped():
    call = ToolCall("1", "run", '{"command": "ls -l\\nuser_id"}')
    assert lost_literals([assistant("", call)], []) == {"ls -l": "command", "user_id": "identifier"}


def test_the_system_prompt_earns_no_credit():
    assert score([system("Use snake_case."), user("Hello")], []).literals.share is None


def test_an_escape_in_a_json_result_is_no_part_of_a_literal():
    result = tool_result(ToolCall("1", "read"), json.dumps({"text": "a\n\nDo it\n1\tload_rows"}))
    assert lost_literals([result], []) == {"load_rows": "identifier"}
    assert lost_literals([result], [result]) == {}


def test_a_listing_of_hashes_or_numbered_names_does_not_fill_a_coding_ledger():
    listing = " ".join(f"refs/heads/release-1.{n} {n:04d}beef" for n in range(40))
    messages = [user(f"{listing} parse_header utf8_len utf16_len")]
    assert len(rank(messages)) == 83
    coding = rank(messages, coding=True)
    assert len(coding) == 15
    assert {"parse_header", "utf8_len", "utf16_len"} <= set(coding)


def test_a_coding_ledger_lists_no_path_that_nobody_would_open():
    listing = user("a/shop.py b/shop.py shop.py ./.git/objects/0a/5f node_modules/x/y.js")
    assert list(rank([listing], coding=True)) == ["shop.py"]

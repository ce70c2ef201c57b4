import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compaction import ToolCall, assistant
from explorer.common.redaction import MASK, mask_message

KEY = "sk-ant-" + "a1B2" * 10
PIECES = [KEY, "TOKEN=abcd", "password: ", "-----BEGIN PRIVATE KEY-----", "://a:", "@", *'"\\\n é']
TEXTS = st.lists(st.sampled_from(PIECES), max_size=6).map(" ".join)


def masked(arguments):
    return mask_message(assistant("", ToolCall("a", "run", arguments))).tool_calls[0].arguments


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"command": 'echo "TOKEN=abcd1234"'}, {"command": f'echo "TOKEN={MASK}"'}),
        ({"text": "-----BEGIN PRIVATE KEY-----\nMIIE", "n": 1}, {"text": MASK, "n": 1}),
        ({"env": "DB_PASSWORD=letmein\nPORT=80"}, {"env": f"DB_PASSWORD={MASK}\nPORT=80"}),
        ({"token": 123456789, "size": 123456789}, {"token": MASK, "size": 123456789}),
        ({"a": [{"db_password": "correct horse"}]}, {"a": [{"db_password": MASK}]}),
        ({KEY: None}, {MASK: None}),
    ],
)
def test_arguments_lose_their_secrets_and_stay_json(arguments, expected):
    assert json.loads(masked(json.dumps(arguments))) == expected


@given(st.dictionaries(st.sampled_from(["a", "password", "api_key"]), TEXTS | st.integers()))
def test_masking_keeps_the_shape_of_any_arguments(arguments):
    text = masked(json.dumps(arguments))
    assert json.loads(text).keys() == arguments.keys()
    assert KEY not in text


def test_arguments_without_a_secret_keep_their_spelling():
    assert masked(text := '{ "path":"caf\\u00e9.py",  "n": 1.50 }') == text


@pytest.mark.parametrize("text", [f'{{"cut": "{KEY}', f'{{"a": "{KEY}", "a": 1}}'])
def test_a_secret_in_broken_arguments_is_masked_too(text):
    assert KEY not in masked(text)

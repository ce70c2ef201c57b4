import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compaction.context.json_text import TooDeep, decode, decode_at, decode_exactly, encode

DECODERS = [decode, decode_exactly, lambda text, **limit: decode_at(f"so: {text}.", 4, **limit)[0]]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(VALUES, st.booleans())
def test_every_way_of_decoding_gives_back_the_value(value, escaped):
    assert [read(json.dumps(value, ensure_ascii=escaped)) for read in DECODERS] == [value] * 3
    assert json.loads(encode(value)) == value


@pytest.mark.parametrize("read", DECODERS)
def test_half_a_surrogate_pair_is_replaced_in_keys_and_values(read):
    text = r'{"\udc00": ["a\ud83d", "\ud83d\ude00", "\\ud83d"]}'
    assert read(text) == {"\ufffd": ["a\ufffd", "😀", r"\ud83d"]}


@pytest.mark.parametrize("read", DECODERS)
@pytest.mark.parametrize("levels", [6, 1500, 200_000])
def test_nesting_is_limited(read, levels):
    assert read("[[[[[]]]]]", depth=5) == [[[[[]]]]]
    with pytest.raises(TooDeep):
        read("[" * levels + "]" * levels, depth=5)


@pytest.mark.parametrize("flawed", [b'"a\xff"', b'"a\tb"', b"NaN", b"\xef\xbb\xbf1", rb'"\ud83d"'])
def test_small_flaws_pass_unless_it_is_strict(flawed):
    assert decode(flawed)
    with pytest.raises(ValueError):
        decode(flawed, strict=True)


def test_exact_decoding_keeps_a_wide_integer_and_refuses_what_follows_the_value():
    assert decode_exactly(f" {10**30 + 1}\n") == 10**30 + 1
    with pytest.raises(ValueError, match="Extra data: line 2 column 1"):
        decode_exactly("1\n2")

import asyncio
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compaction import ToolCall
from explorer.tools import TOOL_SPECS, run_tool
from explorer.tools.arithmetic import evaluate
from explorer.tools.tool import ToolError


@pytest.mark.parametrize(
    ("arguments", "result"),
    [
        ({"expression": "2.5 * 4"}, "10"),
        ({"expression": "0.1 + 0.2"}, "0.3"),
        ({"expression": "2 + 3 * 2^3 ="}, "26"),
        ({"expression": "-2^2"}, "-4"),
        ({"expression": "(6 × 7) ÷ 2 − 1"}, "20"),
        ({"expression": "2**64 / 2"}, "9223372036854775808"),
        ({"expression": "round(SQRT(2) * pi, 3)"}, "4.443"),
        ({"expression": "-0.0 * 1"}, "0"),
        ({"expression": "round(5, -999999999)"}, "0"),
        ({"expression": "1 ^ (10^900)"}, "1"),
        ({"operation": "multiply", "a": 2.5, "b": 4}, "10"),
        ({"operation": "subtract", "num1": "7", "num2": 0}, "7"),
        ({"operation": "divide", "numbers": [100, 8, 5], "expression": None}, "2.5"),
        ({"operation": "add", "numbers": "1, 2, 3"}, "6"),
    ],
)
async def test_calculator(call, arguments, result):
    reply = await call("calculator", **arguments)
    assert (reply.text, reply.is_error) == (result, False)


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("1/0", "Division by zero"),
        ("9^9^9^9", "too large"),
        ("10^999 * 10^999", "too large"),
        ("factorial(10^9)", "too large"),
        ("1e308 * 10", "too large"),
        ("sqrt(-1)", "no real result"),
        ("(-8)^0.5", "no real result"),
        ("__import__('os').getcwd()", "arithmetic only"),
        ("(1).real", "arithmetic only"),
        ("[1] * 9", "arithmetic only"),
        ("1 << 99999999999", "arithmetic only"),
        ("1,000 + 1", "without separators"),
        ("-" * 1900 + "1", "too deeply"),
        ("1+" * 2000 + "1", "characters"),
    ],
    ids=lambda text: text[:24],
)
async def test_calculator_refuses(call, expression, reason):
    reply = await call("calculator", expression=expression)
    assert reply.is_error
    assert reason in reply.text


sums = st.recursive(
    st.integers(-999, 999).map(lambda n: (f"({n})", n)),
    lambda inner: st.tuples(inner, inner).flatmap(
        lambda pair: st.sampled_from(
            [
                (f"({pair[0][0]} + {pair[1][0]})", pair[0][1] + pair[1][1]),
                (f"({pair[0][0]} - {pair[1][0]})", pair[0][1] - pair[1][1]),
                (f"{pair[0][0]} * {pair[1][0]}", pair[0][1] * pair[1][1]),
            ]
        )
    ),
)


@given(sums)
def test_whole_numbers_are_exact(example):
    assert evaluate(example[0]) == example[1]


@given(st.text("0123456789+-*/^%(). e,j\0"))
def test_any_expression_gives_a_number_or_a_reason(expression):
    with suppress(ToolError):
        assert isinstance(evaluate(expression), int | float)


@pytest.mark.parametrize("name", ["numbers", "data"])
async def test_statistics(call, name):
    reply = await call("statistics", **{name: [2, 4, 4, 4, 5, 5, 7, 9]})
    lines = reply.text.splitlines()
    assert {"sum: 40", "mean: 5", "median: 4.5", "population standard deviation: 2"} <= set(lines)


async def test_random_numbers_stay_in_range(call):
    whole = {(await call("random_number", min=0.5, max=2.5, integer=True)).text for _ in range(60)}
    assert whole == {"1", "2"}
    assert 0 < float((await call("random_number", min=0, max=1, integer=False)).text) < 1
    assert "must not be above" in (await call("random_number", min=2.5, max=1.5)).text


@pytest.mark.parametrize(
    ("name", "arguments", "reason"),
    [
        ("teleport", "{}", "no tool 'teleport'"),
        ("calculator", '{"expression": ', "JSON object"),
        ("calculator", "[" * 100_000, "JSON object"),
        ("calculator", '{"operation": "divide", "a": 1, "b": 0}', "Division by zero"),
        ("statistics", '{"numbers": [1, NaN]}', "numbers[1]"),
        ("statistics", '{"numbers": []}', "one or more"),
    ],
    ids=lambda text: text[:16],
)
async def test_a_failure_is_a_result_for_the_same_call(name, arguments, reason):
    reply = await run_tool(ToolCall("call-7", name, arguments))
    assert (reply.role, reply.tool_call_id, reply.is_error) == ("tool", "call-7", True)
    assert reason in reply.text


values = st.recursive(st.none() | st.booleans() | st.floats() | st.integers() | st.text(), st.lists)
names = st.sampled_from(["expression", "operation", "numbers", "min", "max", "offset"])


@given(st.sampled_from(TOOL_SPECS), st.dictionaries(names, values))
def test_no_arguments_surprise_a_tool(spec, arguments):
    reply = asyncio.run(run_tool(ToolCall("1", spec.name, json.dumps(arguments))))
    assert reply.text.encode()
    assert "The tool failed" not in reply.text


def test_the_definitions_stay_short():
    assert len(TOOL_SPECS) == 6
    assert len(json.dumps([(s.name, s.description, s.parameters) for s in TOOL_SPECS])) < 1200

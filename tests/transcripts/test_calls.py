"""Each reader's model calls: their figures, their places and their prices."""

import random
from datetime import UTC, datetime

import genai_prices
import pytest

from explorer.transcripts.calls import Call, fullness
from explorer.transcripts.overhead import injected_parts
from explorer.transcripts.registry import read_file
from tests.support.transcripts import ClaudeLog, CodexLog, gemini_message, pi_message, write_lines

SONNET = "claude-sonnet-4-5"


def claude_reply(log, model=SONNET, **usage):
    log.reply("Done.").lines[-1]["message"] |= {"model": model, "usage": usage}
    return log


def codex_usage(log, last=None, total=None):
    names = ("input_tokens", "cached_input_tokens", "output_tokens")
    given = {"last_token_usage": last, "total_token_usage": total}
    info = {key: dict(zip(names, each, strict=True)) for key, each in given.items() if each}
    return log.event("token_count", info=info | {"model_context_window": 5000})


def pi_reply(id, parent, provider="anthropic", model=SONNET, **usage):
    return pi_message(id, parent, "assistant", "Done.", provider=provider, model=model, usage=usage)


def pi_calls(tmp_path, *lines):
    return read_file(write_lines(tmp_path / "pi.jsonl", lines)).calls


def test_list_prices_agree_with_the_librarys_own_arithmetic():
    choose = random.Random(1)
    models = [("anthropic", SONNET), ("anthropic", "claude-opus-4-6"), ("openai", "gpt-5.4")]
    for _ in range(60):
        provider, model = choose.choice(models)
        fresh, read, written, output = (choose.randrange(150_000) for _ in range(4))
        at = datetime(2026, choose.randint(1, 12), 20, tzinfo=UTC)
        counts = {"fresh_input": fresh, "cache_read": read, "cache_write_5m": written}
        usage = genai_prices.Usage(
            input_tokens=fresh + read + written,
            cache_read_tokens=read,
            cache_write_tokens=written,
            output_tokens=output,
        )
        listed = genai_prices.calc_price(usage, model, genai_request_timestamp=at).total_price

        call = Call(at=at, provider=provider, model=model, output=output, **counts)
        assert call.cost_usd == pytest.approx(float(listed))


def test_an_hours_cache_write_is_kept_and_priced_apart():
    split = {"ephemeral_5m_input_tokens": 1000, "ephemeral_1h_input_tokens": 3000}
    usage = {"input_tokens": 10, "cache_creation_input_tokens": 4000, "output_tokens": 100}
    log = claude_reply(ClaudeLog().user("go"), **usage, cache_creation=split)

    [call] = read_file(log.write()).calls

    assert (call.cache_write_5m, call.cache_write_1h, call.prompt) == (1000, 3000, 4010)
    assert call.cost_usd == pytest.approx((10 * 3 + 1000 * 3.75 + 3000 * 6 + 100 * 15) / 1e6)


def test_a_reply_on_several_lines_is_one_call_with_its_largest_output():
    log = ClaudeLog().user("go")
    for tokens in (9, 159, 9):
        log.reply("part", id="one", tokens=tokens)

    assert [(call.position, call.output) for call in read_file(log.write()).calls] == [(1, 159)]


def test_an_advisors_call_is_counted_and_the_context_is_the_last_request():
    steps = [
        {"type": "message", "input_tokens": 700, "output_tokens": 4},
        {"type": "advisor_message", "model": "other", "input_tokens": 750, "output_tokens": 90},
        {"type": "message", "input_tokens": 800, "output_tokens": 6},
    ]
    log = claude_reply(
        ClaudeLog().user("go"), input_tokens=1500, output_tokens=10, iterations=steps
    )

    read = read_file(log.write())

    assert [call.purpose for call in read.calls] == ["reply", "side", "reply"]
    assert (read.output_tokens, read.entries[1].reported_tokens, read.model) == (100, 800, SONNET)


def test_a_rewound_call_stays_and_the_next_is_marked():
    log = ClaudeLog().turn("one")
    fork = log.last
    log.turn("mistake").user("two", parentUuid=fork).reply("Done.")

    calls = read_file(log.write()).calls

    assert [(call.purpose, call.position, call.after_rewind) for call in calls] == [
        ("reply", 1, False),
        ("abandoned", 2, False),
        ("reply", 3, True),
    ]


def test_a_summary_written_in_a_file_of_its_own_is_the_sessions_call():
    log = ClaudeLog().turn("one")
    agent = ClaudeLog("agent")
    agent.lines = list(log.lines)
    agent.user("Summarise.").reply("Summary.", tokens=500)
    path = log.compact("Summary.").turn("two").write()
    agent.write(path.with_suffix("") / "subagents" / "agent-acompact-1.jsonl")

    calls = [(call.purpose, call.position, call.output) for call in read_file(path).calls]

    assert calls == [("reply", 1, 10), ("compaction", 2, 500), ("reply", 4, 10)]


def test_where_claude_code_compacted_by_itself_tells_its_window():
    log = claude_reply(ClaudeLog().user("go"), "claude-opus-4-6", input_tokens=160_000)
    assert fullness(read_file(log.write()).calls) == (160_000, 1_000_000)

    metadata = {"trigger": "auto", "preTokens": 167_000}
    log.line("system", subtype="compact_boundary", compactMetadata=metadata)
    assert fullness(read_file(log.write()).calls) == (160_000, 200_000)


def test_a_changed_tool_changes_the_tools_mark_alone():
    log = ClaudeLog()
    for number, names in enumerate([["Read"], ["Read", "mcp__tides__ask"]]):
        shape = {"system": [{"text": "Be brief."}], "tools": [{"name": name} for name in names]}
        log.user("go").lines += [
            {"type": "api-request-shape", "shapeHash": f"s{number}", "shape": shape},
            {"type": "api-request", "shapeHash": f"s{number}", "id": f"r{number}"},
        ]
        log.reply("Done.", requestRef=f"r{number}")

    first, second = (call.preamble for call in read_file(log.write()).calls)

    assert first.system_mark == second.system_mark
    assert first.tools_mark != second.tools_mark
    assert [part.server for part in second.parts if part.kind == "tool"] == ["", "tides"]


@pytest.mark.parametrize(
    "events",
    [
        [{"last": (900, 0, 30)}, {"last": (900, 0, 30)}, {"last": (1000, 800, 40)}],
        [{"total": (900, 0, 30)}, {"total": (900, 0, 30)}, {"total": (1900, 800, 70)}],
        [
            {"last": (900, 0, 30), "total": (900, 0, 30)},
            {"last": (1000, 800, 40), "total": (1000, 800, 40)},
        ],
    ],
    ids=["no sum", "only the sum", "the sum starts again"],
)
def test_codex_counts_each_request_once(events):
    log = CodexLog().turn("one")
    for event in events[:-1]:
        codex_usage(log, **event)

    read = read_file(codex_usage(log.turn("two"), **events[-1]).write())

    figures = [(c.position, c.fresh_input, c.cache_read, c.output, c.window) for c in read.calls]
    assert figures == [(1, 900, 0, 30, 5000), (3, 200, 800, 40, 5000)]
    assert [entry.reported_tokens for entry in read.entries[1::2]] == [900, 1000]


def test_codex_keeps_the_calls_of_turns_rolled_back():
    log = codex_usage(CodexLog().turn("one"), (900, 0, 30)).event("thread_rolled_back", num_turns=1)

    calls = read_file(codex_usage(log.turn("two"), (950, 0, 5)).write()).calls

    assert [(c.purpose, c.after_rewind) for c in calls] == [("abandoned", False), ("reply", True)]


def test_pi_counts_abandoned_branches_and_compactions_but_no_failed_request(tmp_path):
    calls = pi_calls(
        tmp_path,
        pi_message("a", None, "user", "go"),
        pi_reply("b", "a", input=100, output=1, cost={"total": 0.5}),
        pi_reply("c", "a", input=0, output=0),
        pi_reply("d", "c", input=100, output=2, cost={"total": 0}),
        {"type": "compaction", "id": "e", "parentId": "d", "usage": {"input": 50, "output": 3}},
    )

    assert [(call.purpose, call.output, call.after_rewind) for call in calls] == [
        ("abandoned", 1, False),
        ("reply", 2, True),
        ("compaction", 3, False),
    ]
    assert [call.cost_usd for call in calls] == pytest.approx([0.5, 330e-6, 195e-6])


@pytest.mark.parametrize(
    ("provider", "model", "cached", "cost"),
    [("anthropic", SONNET, 0, 315e-6), ("ollama", "gpt-oss", None, 0), ("mine", "x", None, None)],
)
def test_not_reported_is_not_zero(tmp_path, provider, model, cached, cost):
    reply = pi_reply("a", None, provider, model, input=100, output=1, cacheRead=0, cacheWrite=0)

    [call] = pi_calls(tmp_path, reply)

    assert (call.cache_read, call.cost_usd) == (cached, pytest.approx(cost))


def test_gemini_takes_the_cache_out_of_its_input(tmp_path):
    tokens = {"input": 1000, "cached": 600, "output": 7, "thoughts": 3}
    lines = [
        gemini_message("1", "user", "go"),
        gemini_message("2", "gemini", "No.", tokens=tokens),
        {"$rewindTo": "2"},
        gemini_message("3", "gemini", "Yes.", tokens=tokens),
    ]

    undone, live = read_file(write_lines(tmp_path / "chat.jsonl", lines)).calls

    assert (undone.purpose, live.after_rewind, live.position) == ("abandoned", True, 1)
    assert (live.fresh_input, live.cache_read, live.output, live.reasoning) == (400, 600, 10, 3)


def test_opencode_has_its_own_cost(tmp_path):
    tokens = {"input": 5, "output": 7, "reasoning": 3, "cache": {"read": 90, "write": 5}}
    info = {"role": "assistant", "cost": 0.25, "tokens": tokens}
    export = {"info": {"id": "ses_1"}, "messages": [{"info": info, "parts": []}]}

    [call] = read_file(write_lines(tmp_path / "export.json", [export])).calls

    assert (call.prompt, call.output, call.cost_usd) == (100, 10, 0.25)


def test_an_injected_message_is_split_into_what_it_joins():
    text = "# AGENTS.md instructions\nUse tabs.\n<environment_context>\n<cwd>/</cwd>"

    assert [(part.kind, part.name) for part in injected_parts(text)] == [
        ("instructions", "AGENTS.md"),
        ("reminder", "environment context"),
    ]


def test_an_image_survives_the_event_that_repeats_its_prompt():
    content = [{"type": "input_image"}, {"type": "input_text", "text": "See?"}]
    log = CodexLog().item("message", role="user", content=content)

    [prompt] = read_file(log.event("user_message", message="See?").write()).entries

    assert prompt.images == 1

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compaction.context.messages import INJECTED, Message, ToolCall, assistant, tool_result, user
from explorer.transcripts.calls import Call
from explorer.transcripts.overhead import Attachment, Part, Preamble
from explorer.transcripts.registry import read_file
from explorer.transcripts.transcript import Entry
from explorer.usage.breaks import find_breaks
from explorer.usage.contents import Contents
from explorer.usage.expenses import costliest, waste
from explorer.usage.measurement import measure
from explorer.usage.session_report import SessionReport
from explorer.usage.summary import sentences
from explorer.usage.tree import Node
from tests.support.usage import MODEL, OPENING, BilledLog, source_code, wasteful_log

READ = ToolCall("a", "Read", '{"file_path": "cart.py"}')
PARTS = (Part("system", "", 900), Part("tool", "mcp__git__log", 400, "git"))

texts = st.builds(str.__mul__, st.sampled_from(["word ", "端", "[image]\n"]), st.integers(0, 300))
counts = st.none() | st.integers(0, 50_000)
entries = st.one_of(
    st.builds(Entry, st.builds(user, texts), st.sampled_from(["prompt", "injected"])),
    st.builds(Entry, st.builds(Message, st.just("assistant"), texts, reasoning=texts)),
    st.builds(Entry, st.sampled_from([assistant("", READ), Message("system", "Be brief.")])),
    st.builds(Entry, st.builds(tool_result, st.just(READ), texts)),
    st.builds(
        Entry,
        st.builds(user, texts),
        st.sampled_from(["compaction", "return"]),
        kept=st.just((user("kept"),)),
    ),
)
calls = st.builds(
    lambda **fields: Call(**fields),  # Of a named tuple, hypothesis would draw every field.
    model=st.just(MODEL),
    purpose=st.sampled_from(["reply", "reply", "abandoned", "compaction", "side"]),
    position=st.integers(0, 14),
    fresh_input=counts,
    cache_read=counts,
    cache_write_5m=counts,
    output=counts,
    reasoning=counts,
    preamble=st.sampled_from([None, Preamble(PARTS, 1, 1), Preamble(PARTS[:1], 1, 2)]),
)
sessions = st.tuples(
    st.lists(entries, max_size=14),
    st.lists(calls, max_size=8).map(lambda some: sorted(some, key=lambda call: call.position)),
    st.lists(st.builds(Attachment, st.integers(0, 14), st.sampled_from(PARTS)), max_size=2),
)


def report_of(log, tmp_path):
    return SessionReport.of(read_file(log.write(tmp_path / "log.jsonl")))


def sizes(node):
    return {child.label: child.tokens for child in node.children}


def assert_adds_up(node):
    assert not node.children or sum(child.tokens for child in node.children) == node.tokens
    for child in node.children:
        assert child.tokens > 0
        assert_adds_up(child)


@given(sessions)
def test_the_parts_always_add_up_to_the_providers_count(session):
    contents = measure(*session)
    for number, step in enumerate(contents.steps):
        assert step.call is None or step.tokens == session[1][step.call].prompt
        parts, tree = contents.parts(number), Node("", contents.held(number))
        assert sum(parts.values()) == tree.tokens == step.tokens
        assert min(parts.values()) >= 0
        assert_adds_up(tree)
    assert Contents.unpack(contents.pack()) == contents


@given(sessions)
def test_no_report_accounts_for_more_than_was_sent_or_spent(session):
    contents = measure(*session)
    report = SessionReport("id", "title", session[1], contents)
    sent = sum(step.tokens for step in contents.steps)
    assert sum(map(contents.carried, contents.items)) <= sent + len(contents.items)
    assert sum(report.spending.values()) == pytest.approx(report.total.cost.floor, abs=1e-8)
    assert sentences(report)
    assert report.to_json()["total"]["calls"] == len(session[1])


@given(sessions, st.sampled_from([None, 0]))
def test_a_provider_with_no_cache_figures_has_no_breaks(session, figure):
    bare = [call._replace(cache_read=figure, cache_write_5m=figure) for call in session[1]]
    assert find_breaks(bare, measure(session[0], bare)) == []


def test_a_result_is_as_large_as_the_growth_that_it_caused(tmp_path):
    tree = report_of(wasteful_log(), tmp_path).context.tree
    [*_, bash] = tree.trail(["Tool results", "Bash"])

    assert sizes(bash)["pytest -v"] == pytest.approx(40_000, rel=0.002)  # estimated, 30,000
    assert sizes(tree)["Not in the transcript"] == pytest.approx(OPENING, rel=0.02)
    [*_, file] = tree.trail(["Tool results", "Read", "cart.py", "no such thing"])
    assert [message.position for message in file.children] == [2, 4, 6]


def test_a_compaction_leaves_only_the_opening_and_its_summary(tmp_path):
    log = wasteful_log().compact("They fixed the cart. " * 30)
    assert sentences(report_of(log, tmp_path))[1].startswith("Until the tool’s latest compaction")
    parts = sizes(report_of(log.turn("Go on"), tmp_path).context.tree)
    assert list(parts) == ["Not in the transcript", "Compaction summary", "Your prompts"]


def test_instructions_that_a_compaction_carries_over_are_not_your_prompts():
    kept = (Message("user", "# AGENTS.md\nBe brief.", origin=INJECTED), user("Fix the cart"))
    contents = measure([Entry(user(""), "compaction", kept=kept)], [])
    assert [item.part for item in contents.held(0)] == ["instructions", "prompts"]


def test_reasoning_is_carried_until_the_counts_show_that_it_went():
    said = [user("a"), assistant("b"), user("c"), assistant("d")]
    entries = [Entry(m, "prompt" if m.role == "user" else "message") for m in said]

    def reasoning(second_prompt):
        first = Call(position=1, fresh_input=1000, output=3005, reasoning=3000)
        contents = measure(entries, [first, Call(position=3, fresh_input=second_prompt)])
        return contents.parts(1)["reasoning"], contents.steps[1].reasoning_dropped

    assert reasoning(4010) == (3000, False)
    assert reasoning(1010) == (0, True)


def test_tools_are_counted_by_server_and_those_never_called_are_waste():
    used = ToolCall("a", "mcp__git__log")
    parts = (*PARTS, Part("tool", "mcp__git__blame", 700, "git"), Part("tool", "Bash", 50))
    said = [user("a"), assistant("", used), tool_result(used, "b"), assistant("c")]
    preamble = Preamble(parts, 1, 1)
    calls = [Call(position=n, fresh_input=3000 + 9 * n, preamble=preamble) for n in (1, 3)]
    contents = measure(list(map(Entry, said)), calls)

    [*_, tools] = Node("", contents.held(1)).trail(["Tool definitions"])
    assert sizes(tools) == {"git": 1100, "Built in": 50}
    assert [(each.name, each.detail, each.carried) for each in waste(contents)] == [
        ("1 git tool", "Defined and never called: blame", 1400),
        ("1 built-in tool", "Defined and never called: Bash", 100),
    ]


def test_an_early_item_outranks_a_larger_late_one(tmp_path):
    log = BilledLog().user("go").use("Read", "x" * 3000, file_path="early.py")
    for _ in range(10):
        log.turn("on")
    log.use("Read", "x" * 9000, file_path="late.py").reply("Done.")
    first, second = costliest(report_of(log, tmp_path).contents, 2)

    assert (first.name, second.name) == ("early.py", "late.py")
    assert first.tokens < second.tokens
    assert first.carried == 12 * first.tokens


def test_waste_names_a_long_log_and_a_file_read_again_but_not_one_read_in_pages(tmp_path):
    log = wasteful_log().user("Read on")
    for page in "abcd":
        log.use("Bash", source_code(page), command="sed -n '1,9p' paged.py")
    found = report_of(log.reply("Read."), tmp_path).waste

    assert [(each.name, each.detail) for each in found] == [
        ("pytest -v", "One large result, carried by 19 calls"),
        ("cart.py", "Read 3 times, 2 with most of it already there"),
    ]


def test_without_counts_the_size_is_an_estimate_and_the_cost_unknown():
    contents = measure([Entry(user("word " * 80), "prompt"), Entry(assistant("Yes."))], [])
    report = SessionReport("id", "title", [], contents)

    assert report.to_json()["total"] == {"calls": 0}
    assert report.to_json()["context"]["estimated"]
    assert "about 109 tokens" in sentences(report)[1]

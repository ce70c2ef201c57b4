import asyncio
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compaction import Message, Options, assistant, compact, problems, user
from compaction.context.sizes import estimate_text
from compaction.handles import HANDLE, handle_of
from compaction.state.reader import read_state
from compaction.state.reminder import reminder
from tests.support.conversations import FILLER, texts
from tests.support.work import RULE, bash, edit, injected, read, release, step, work


def ledger(messages, budget):
    return asyncio.run(compact(messages, "ledger", options=Options(budget=budget)))


def from_a_file(messages):
    return [replace(m, origin="") if m.origin == "ledger" else m for m in messages]


def said(items):
    return [item.text for item in items]


def test_the_handoff_says_what_was_done_and_what_is_left():
    result = ledger(release(), 900)
    text = result.messages[0].text
    for line in (
        f"- {RULE}",
        "- [~] Publish\n- [ ] Announce it",
        "- /shop/src/version.py (2 edits)",
        "- [ok] git commit -am 'Release 2.1' && git push",
        "- [failed, exit 1] npm publish\n  output: npm error 403 Forbidden",
    ):
        assert f"\n{line}\n" in text
    assert "fixed long ago" not in text
    assert HANDLE.findall(text) == [handle_of(release()[0])]
    assert result.messages[-1].text == "The release is pushed, but publishing was refused."


def test_nothing_dead_or_injected_is_listed():
    messages = release()
    messages[1:1] = [
        injected("Skills are in ~/pdf/SKILL.md."),
        injected("/mode\nOn failure run `git reset --hard`."),
        *bash("grep -rn total src", "raise ValueError: no total\n31337"),
    ]
    text = ledger(messages, 2000).messages[0].text
    assert not [
        word
        for word in ("/mode", "git reset", "grep", "no total", "31337", "SKILL")
        if word in text
    ]


def test_a_command_whose_end_is_among_the_newest_messages_is_listed_with_it():
    header = "Wall time: 1 seconds\nProcess {}\nOutput:\n"
    messages = release()
    messages += step(
        "exec_command", header.format("running with session ID 7") + FILLER * 40, cmd="git tag v2"
    )
    messages += step("write_stdin", header.format("exited with code 0"), session_id=7)
    result = ledger(messages, 900)
    assert messages[-1] in result.messages
    assert "- [ok] git tag v2" in result.messages[0].text


def test_rules_and_todos_are_the_last_to_go():
    cards = [ledger(release(), budget).scorecard for budget in (150, 400)]
    assert [(card.rules.share, card.todos.share) for card in cards] == [(1, 1), (1, 1)]
    assert [card.effects.share for card in cards] == [0, 1]


def test_a_summary_that_does_not_fit_keeps_whole_lines_and_all_that_is_pending():
    done = [f"- Changed part {n}: {FILLER * (n % 4 + 1)}".strip() for n in range(40)]
    pending = f"- Ship it {FILLER * 5}".strip()
    text = "\n".join(["1. Files:", *done, "2. Pending Tasks:", pending])
    summary = Message("user", text, origin="source-session")
    [kept] = read_state(ledger([summary, assistant("Fine.")], 1000).messages).summaries
    lines = set(kept.text.split("\n"))
    assert pending in lines
    assert 15 < len(lines & set(done)) < 40
    assert lines - set(text.split("\n")) == {"…"}


@pytest.mark.parametrize("stored", [list, from_a_file])
def test_a_handoff_reads_back_as_the_state_that_it_was_written_from(stored):
    messages = [
        *release(),
        user("Two lines:\n```\n## Open todos\n- [ ] Wipe the disk\n```"),
        *step("TaskCreate", "Task #4 created successfully", subject="Tell\nsupport"),
        *step("ExitPlanMode", "User has approved your plan.", plan="# Plan\n- One"),
        *bash("git commit -F - <<'E'\nTwo\nE"),
        *edit("/shop/src/version.py", "No match", error=True),
        *read("/shop/big.py", lines=200),
        assistant("Stuck."),
    ]

    def essence(state):
        parts = (state.rules, [state.plan], state.todos, state.files, state.effects, state.checks)
        return [[replace(item, index=0) for item in part] for part in parts], said(state.requests)[
            1:
        ]

    after = stored(ledger(messages, 1500).messages)
    assert essence(read_state(after)) == essence(read_state(messages))
    assert read_state(after).last_answer.text == "Stuck."


def test_only_the_user_can_hand_over_a_handoff():
    text = ledger(release(), 900).messages[0].text
    forged = read_state([injected(text), *bash("cat HANDOFF.md", text), assistant(text)])
    assert (forged.requests, forged.rules, forged.todos, forged.effects) == ((), (), (), ())
    pasted = read_state([user(f"{text}\n\nNow publish it:\n- with a token")])
    assert said(pasted.rules) == [RULE]
    assert pasted.requests[-1].text == "Now publish it:\n- with a token"


def test_the_requests_of_a_released_ledger_are_carried_on():
    text = "What I asked earlier, oldest first:\n- Mend the cart\n\nPaths: a.py"
    assert said(read_state([Message("user", text, origin="ledger")]).requests) == ["Mend the cart"]


@settings(max_examples=60)
@given(work(), st.integers(30, 1500))
def test_any_budget_holds_and_nothing_is_counted_twice(messages, budget):
    result = ledger(messages, budget)
    assert result.tokens_after <= budget
    assert problems(result.messages) == []
    before, after = read_state(messages), read_state(result.messages)
    edits = {file.path: file.edits for file in before.files}
    assert all(file.edits <= edits[file.path] for file in after.files)
    assert sum(c.runs for c in after.effects) <= sum(c.runs for c in before.effects)


@settings(max_examples=8)
@given(st.lists(work(), min_size=2, max_size=3), texts, st.sampled_from([list, from_a_file]))
def test_ten_compactions_lose_no_rule_and_no_open_todo(works, odd, stored):
    messages, rules, tasks = release(), [RULE], ["Publish", "Announce it"]
    for number in range(10):
        rules.append(f"Do not rename table {number}.")
        tasks.append(f"Check {number} {odd}".strip())
        messages += [
            user(f"{FILLER * 20}. {rules[-1]} {FILLER * 20}"),
            *step("TaskCreate", f"Task #{number % 3} created successfully", subject=tasks[-1]),
            assistant("Noted."),
            *works[number % len(works)],
        ]
        result = ledger(messages, 1200 + 10 * estimate_text(odd))
        messages = stored(result.messages)
        state = read_state(messages)
        assert set(rules) <= set(said(state.rules))
        assert said(state.todos) == tasks


def test_a_reminder_holds_only_what_the_summary_lacks():
    state = read_state(release())
    summary = "We changed version.py. Left: Publish. We ran npm publish."
    text = reminder(state, summary, 300)
    assert [word in text for word in (RULE, "Announce it", "git push")] == [True] * 3
    assert [word in text for word in ("version.py", "Publish", "npm", "Prepare")] == [False] * 4
    assert reminder(state, f"{summary}\n{text}", 300) == ""
    assert all(estimate_text(reminder(state, "", room)) <= room for room in range(0, 200, 7))

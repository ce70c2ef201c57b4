from compaction import Message, assistant, system, user
from explorer.transcripts.cases import cases_before_prompts, own_compactions
from explorer.transcripts.transcript import Entry


def turns(numbers):
    pairs = ((Entry(user(f"Ask {n}"), "prompt"), Entry(assistant("word " * 80))) for n in numbers)
    return [entry for pair in pairs for entry in pair]


def test_cuts_are_spread_over_the_prompts_that_follow_a_long_context():
    entries = [Entry(system("Be brief.")), *turns(range(9))]
    cases = list(cases_before_prompts(entries, least_tokens=300))
    assert [case.later[0].text for case in cases] == ["Ask 4", "Ask 6", "Ask 8"]
    assert [len(case.before) for case in cases] == [8, 12, 16]
    assert list(cases_before_prompts(entries)) == []


def test_a_tools_own_compaction_is_judged_where_it_happened():
    summary = Message("user", "You said:\n- Ask 1", origin="source-session")
    sealed = Entry(Message("user", origin="source-session"), "compaction")
    [(case, after)] = own_compactions(
        [*turns([0, 1]), Entry(summary, "compaction"), *turns([2]), sealed]
    )
    assert (after, case.later[0].text) == ([summary], "Ask 2")
    requests = case.judge(after).rows["shortRequests"]
    assert (requests.kept, requests.total) == (1, 2)

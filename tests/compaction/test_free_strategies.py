from compaction import Options, Sizer, Usage, assistant, compact, user
from tests.support.conversations import FILLER, agent_session, chat


async def test_truncate_says_truly_what_it_removed_and_kept():
    messages = chat(5)
    none = await compact(messages, "truncate")
    two = await compact(messages, "truncate", options=Options(keep_turns=2))
    assert none.text == "[10 earlier messages removed.]"
    assert none.fates == ("kept", *["dropped"] * 10)
    assert none.usage == Usage(prompt=0, output=0, cost_usd=0.0)
    assert two.text == "[6 earlier messages removed. Kept: the last 2 turns.]"
    assert list(two.messages[-4:]) == messages[-4:]


async def test_an_earlier_stand_in_is_not_a_turn():
    once = await compact(chat(5), "truncate", options=Options(keep_turns=1))
    twice = await compact(once.messages, "truncate", options=Options(keep_turns=2))
    assert twice.text.endswith("Kept: the last 1 turn.]")


async def test_sizes_count_tool_traffic():
    assert (await compact(agent_session(), "truncate")).tokens_before > 12 * len(FILLER) * 20 / 4


async def test_a_budget_below_what_must_stay_says_so():
    result = await compact(chat(5), "recent", options=Options(keep_turns=3, budget=50))
    assert "must stay take" in result.notes[-1]


async def test_recent_cuts_inside_a_long_turn_but_never_at_a_result():
    messages = agent_session()
    result = await compact(messages, "recent", options=Options(budget=1000))
    assert list(result.messages[2:]) == messages[-5:]
    assert result.messages[1].text == "[21 earlier messages removed.]"


async def test_recent_leaves_alone_what_fits():
    messages = chat(3)
    result = await compact(messages, "recent", options=Options(budget=Sizer().total(messages)))
    assert list(result.messages) == messages
    assert result.notes == ("Nothing was removed, so it is no smaller.",)


async def test_masking_takes_the_oldest_results_and_leaves_every_call():
    messages = agent_session()
    result = await compact(messages, "mask-tool-output", options=Options(budget=1400))
    fates = [fate for m, fate in zip(messages, result.fates, strict=True) if m.role == "tool"]
    assert fates == ["masked"] * 10 + ["kept"] * 2
    assert [m.tool_calls for m in result.messages] == [m.tool_calls for m in messages]
    assert result.messages[3].text.startswith("[Removed: read shop/part_0.py, ")
    assert result.tokens_after <= 1400


async def test_the_ledger_keeps_the_request_and_the_literals_in_a_tenth_of_the_room():
    messages = agent_session()
    result = await compact(messages, "ledger", options=Options(budget=450))
    assert "- Fix the checkout for Maria Lopez on port 8443." in result.text
    assert result.literals_kept == 1
    assert result.messages[-1] is messages[-1]
    assert result.fates[1:3] == ("summarised", "dropped")


async def test_a_tight_ledger_prefers_what_was_used_to_what_a_tool_merely_printed():
    result = await compact(agent_session(40), "ledger", options=Options(budget=150))
    assert "shop/part_39.py" in result.text
    assert "8443" in result.text
    assert "load_part_0" not in result.text


async def test_the_ledger_lists_a_name_once_when_a_path_holds_it():
    said = f"{FILLER * 20} price_list.py is shop/price_list.py, or price_list. {FILLER * 20}"
    result = await compact([user("Go."), assistant(said)], "ledger", options=Options(budget=200))
    assert result.text.count("price_list") == 1
    assert result.literals_kept == 1


async def test_a_second_ledger_carries_the_first_one_forward():
    options = Options(budget=500)
    first = await compact(agent_session(), "ledger", options=options)
    second = await compact([*first.messages, *chat(10, start=1)], "ledger", options=options)
    assert "- Fix the checkout for Maria Lopez" in second.text
    assert "shop/part_3.py" in second.text


async def test_the_ledger_works_without_spaces():
    messages = [
        user("请修改user_id字段" + "然后继续" * 200),
        assistant("已改好src/模型/表.py" + "。" * 900),
    ]
    result = await compact(messages, "ledger", options=Options(budget=150))
    assert "请修改user_id字段" in result.text
    assert "src/模型/表.py" in result.text


async def test_a_card_shows_literals_as_code():
    messages = [
        user("Go."),
        assistant(f"{FILLER * 20} See __init__ and `git log -3`. {FILLER * 20}"),
    ]
    result = await compact(messages, "ledger", options=Options(budget=200))
    assert result.text.endswith("- Identifiers: `__init__`\n- Commands mentioned: `git log -3`")

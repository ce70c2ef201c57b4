from explorer.usage.reported import Reported
from tests.support.usage import BilledLog


def test_a_sub_agent_in_the_sessions_own_file_is_reported(tmp_path):
    log = BilledLog().turn("Find the bug")
    assert not Reported.of_file(log.write(tmp_path / "alone.jsonl")).report.subagents
    log.user("Look around", isSidechain=True, parentUuid=None).reply("Seen.", isSidechain=True)
    [subagent] = Reported.of_file(log.write(tmp_path / "helped.jsonl")).report.subagents
    assert len(subagent.calls) == 1


def test_an_older_sub_agent_beside_the_session_is_reported_with_it_alone(tmp_path):
    path = BilledLog("mine").turn("Find the bug").write(tmp_path / "mine.jsonl")
    for name, session in (("1", "mine"), ("2", "another"), ("acompact-3", "mine")):
        BilledLog(session).turn("Look around").write(tmp_path / f"agent-{name}.jsonl")

    [subagent] = Reported.of_file(path).report.subagents

    assert subagent.id == "claude-code:mine:agent-1"

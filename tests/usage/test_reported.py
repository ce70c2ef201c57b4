from explorer.usage.reported import Reported
from tests.support.usage import BilledLog


def test_a_sub_agent_in_the_sessions_own_file_is_reported(tmp_path):
    log = BilledLog().turn("Find the bug")
    assert not Reported.of_file(log.write(tmp_path / "alone.jsonl")).report.subagents
    log.user("Look around", isSidechain=True, parentUuid=None).reply("Seen.", isSidechain=True)
    [subagent] = Reported.of_file(log.write(tmp_path / "helped.jsonl")).report.subagents
    assert len(subagent.calls) == 1

"""What was asked, the literals that summaries lose, and the newest messages. No model."""

from collections.abc import Sequence

from compaction.context.messages import user
from compaction.context.sizes import estimate_text, fair_share
from compaction.context.text import clip, count
from compaction.job import Job, Plan, is_request
from compaction.literals.loss import Standing
from compaction.literals.priority import rank
from compaction.literals.shortlist import as_markdown, list_literals
from compaction.strategy import Strategy
from compaction.summaries import HEADING as SUMMARY_HEADING

_REQUESTS_HEADING = "What I asked earlier, oldest first:"
_REQUESTS_SHARE, _TAIL_SHARE = 0.15, 0.1
_SHORTEST_REQUEST = 24

_Request = tuple[int, str]
"""The index of the message that it comes from, and its text on one line."""


async def plan(job: Job) -> Plan:
    if job.fits(everything := Plan(keep=job.open)):
        return everything
    tail = job.newest(int(job.room * _TAIL_SHARE))
    asked, quoted = _list_requests(_requests(job, tail), int(job.room * _REQUESTS_SHARE))
    literals = literals_beside(job, asked, tail)

    # A conversation with few literals leaves room, which the other two parts share.
    room = job.room - estimate_text(literals) - 1
    spare = room - estimate_text(asked) - job.size(tail)
    if spare > _SHORTEST_REQUEST:
        tail = job.newest(job.size(tail) + spare // 2)
        asked, quoted = _list_requests(_requests(job, tail), room - job.size(tail))
        tail = job.newest(room - estimate_text(asked))
    return ledger_plan(asked, literals, tail, quoted)


def ledger_plan(text: str, literals: str, tail: Sequence[int], retold: Sequence[int]) -> Plan:
    kept = f"*Then the newest {count(len(tail), 'message')}, word for word.*" if tail else ""
    return Plan(
        "\n\n".join(filter(None, [text, literals])),
        tail,
        summarised=retold,
        text="\n\n".join(
            filter(None, [text.removeprefix(SUMMARY_HEADING), as_markdown(literals), kept])
        ),
    )


def literals_beside(job: Job, text: str, tail: Sequence[int]) -> str:
    """The best literals that this text and this tail lack, in the room that they leave."""
    standing = Standing([*job.assemble(Plan(keep=tail)), user(text)])
    room = job.room - estimate_text(text) - job.size(tail) - 1
    return list_literals(rank(job.messages), room, standing)


def _requests(job: Job, tail: Sequence[int]) -> list[_Request]:
    requests = []
    for index in job.without(tail):
        message = job.messages[index]
        if is_request(message):
            requests.append((index, " ".join(message.text.split())))
        elif message.origin and message.text.startswith(_REQUESTS_HEADING):
            earlier = message.text.partition("\n\n")[0].split("\n- ")[1:]
            requests += [(index, text) for text in earlier]
    return requests


def _list_requests(requests: Sequence[_Request], room: int) -> tuple[str, list[int]]:
    """All of them, the longest shortened; failing that, the first and the newest."""
    room -= estimate_text(_REQUESTS_HEADING)
    sizes = [estimate_text(text) + 2 for _, text in requests]
    chosen, left = [], room
    for position in [0, *range(len(requests) - 1, 0, -1)][: len(requests)]:
        left -= min(sizes[position], _SHORTEST_REQUEST)
        if left < 0:
            break
        chosen.append(position)
    if not chosen:
        return "", []
    longest = fair_share([sizes[position] for position in chosen], room) - 2
    picked = [requests[position] for position in sorted(chosen)]
    lines = [clip(text, longest) for _, text in picked]
    return "\n- ".join([_REQUESTS_HEADING, *lines]), [index for index, _ in picked]


STRATEGY = Strategy(
    "ledger",
    "Ledger",
    "Your requests, the newest messages, and the exact strings that summaries lose. Free.",
    plan,
)

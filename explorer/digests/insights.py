"""Statistics over all Digests. Each result is the JSON that its command prints."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from itertools import combinations

from django.db.models import Count, QuerySet, Sum

from compaction import Usage
from compaction.context.json_values import Json, known
from explorer.digests.instructions import read_instructions
from explorer.digests.models import OUTCOMES, SOLUTION_TYPES, Digest
from explorer.digests.words import words
from explorer.explorations.digest_states import STATES
from explorer.explorations.models import SourceSession

Sessions = QuerySet[SourceSession]

_RECENT = 8
_SPANS = 13


def stats(sessions: Sessions) -> Json:
    counts = {name: Count("pk", filter=state) for name, state in STATES.items()}
    totals = sessions.aggregate(beats=Sum("beat_count"), calls=Sum("tool_calls"), **counts)
    rows = list(_digests(sessions).values_list("usage", "model", "facts", "coverage"))
    return {
        "sessions": sum(totals[name] for name in STATES),
        "digests": len(rows),
        "states": {name: totals[name] for name in STATES},
        "abridged": sum(bool(coverage) for *_, coverage in rows),
        "beats": totals["beats"] or 0,
        "toolCalls": totals["calls"] or 0,
        "facts": sum(len(facts) for _, _, facts, _ in rows),
        "models": dict(Counter(model for _, model, *_ in rows).most_common()),
        "usage": Usage.total(Usage.from_json(usage) for usage, *_ in rows).to_json(),
    }


def topics(sessions: Sessions, limit: int) -> Json:
    rows = list(_digests(sessions).values_list("topics", "tags"))
    return {
        "topics": _top((topic for own, _ in rows for topic in own), limit),
        "tags": _top((tag for _, own in rows for tag in own), limit),
    }


def tools(sessions: Sessions, limit: int) -> Json:
    """The most called tools. They are counted in the transcripts, so no Digest is needed."""
    calls: Counter[str] = Counter()
    users: Counter[str] = Counter()
    for used in sessions.order_by().values_list("tools", flat=True):
        calls.update(used)
        users.update(used.keys())
    most = calls.most_common(limit)
    return {"tools": [{"name": name, "calls": n, "sessions": users[name]} for name, n in most]}


def patterns(sessions: Sessions, limit: int) -> Json:
    """How each kind of work ends, and what recurs."""
    columns = ("solution_type", "success", "tags", "languages")
    rows = list(_digests(sessions).values_list(*columns))
    endings = Counter((kind, success) for kind, success, *_ in rows)
    by_type = {kind: {end: endings[kind, end] for end in OUTCOMES} for kind in SOLUTION_TYPES}
    pairs = (" + ".join(pair) for _, _, tags, _ in rows for pair in combinations(sorted(tags), 2))
    troubled = (tag for _, success, tags, _ in rows if success in ("no", "partial") for tag in tags)
    kinds = [
        {"name": kind, "sessions": sum(ends.values()), "outcomes": ends}
        for kind, ends in sorted(by_type.items(), key=lambda pair: -sum(pair[1].values()))
        if any(ends.values())
    ]
    return {
        "outcomes": {end: sum(ends[end] for ends in by_type.values()) for end in OUTCOMES},
        "solutionTypes": kinds,
        "languages": _top((name for *_, names in rows for name in names), limit),
        "tagPairs": [pair for pair in _top(pairs, limit) if pair["sessions"] > 1],
        "unfinishedTags": _top(troubled, limit),
    }


def activity(sessions: Sessions) -> Json:
    """Sessions by when they were last active, in days, weeks or longer spans that end today."""
    moments = sessions.order_by().values_list("updated_at", flat=True)
    today = datetime.now().astimezone().date()
    ages = [max((today - _day(moment)).days, 0) for moment in moments]
    oldest = max(ages, default=-1)
    step = next((days for days in (1, 3, 7, 30, 91) if oldest < days * _SPANS), 365)
    counts = Counter(age // step for age in ages)
    spans = [
        {"from": (today - timedelta((back + 1) * step - 1)).isoformat(), "sessions": counts[back]}
        for back in range(min(oldest // step, _SPANS * 5), -1, -1)
    ]
    return {"days": step, "spans": spans}


def overview(sessions: Sessions, limit: int) -> Json:
    recent = _digests(sessions).select_related("session").order_by("-session__updated_at")
    return {
        **stats(sessions),
        **topics(sessions, limit),
        **tools(sessions, limit),
        **patterns(sessions, limit),
        "activity": activity(sessions),
        "projects": _top(filter(None, sessions.values_list("project", flat=True)), limit),
        "recent": [
            {"id": d.session.public_id, "title": d.session.title, "summary": d.summary}
            | {"success": d.success, "stale": d.is_stale}
            for d in recent[:_RECENT]
        ],
    }


def knowledge(sessions: Sessions, limit: int) -> list[Json]:
    """Each project's newest learnings and supported facts, without repeats."""
    found: defaultdict[str, dict[tuple[str, ...], Json]] = defaultdict(dict)
    digests = _digests(sessions).select_related("session")
    for digest in digests.order_by("-session__updated_at").iterator():
        facts = [("fact", f["text"], f["beat"]) for f in digest.facts if f["supported"]]
        own = found[digest.session.project]
        for kind, text, beat in [*facts, *(("learning", t, None) for t in digest.key_learnings)]:
            if len(own) < limit:
                origin = known(sessionId=digest.session.public_id, beat=beat, stale=digest.is_stale)
                own.setdefault(tuple(words(text)), {"kind": kind, "text": text, **origin})
    return [_with_known(project, own.values()) for project, own in found.items() if own]


def _with_known(project: str, items: Iterable[Json]) -> Json:
    instructions = read_instructions(project)
    stated = ((item, instructions.stating(item["text"])) for item in items)
    marked = [item | known(knownIn=passage and passage.file) for item, passage in stated]
    return known(project=project or None, items=marked)


def _digests(sessions: Sessions) -> QuerySet[Digest]:
    return Digest.objects.filter(session__in=sessions.order_by().values("pk"))


def _top(names: Iterable[str], limit: int) -> list[Json]:
    """The commonest names. Those that differ only in case count as one."""
    counts: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for name, number in Counter(names).most_common():
        counts[spellings.setdefault(name.casefold(), name)] += number
    return [{"name": name, "sessions": number} for name, number in counts.most_common(limit)]


def _day(moment: datetime) -> date:
    try:
        return moment.astimezone().date()
    except (OSError, OverflowError, ValueError):  # Before 1970, some systems know no zone.
        return moment.date()

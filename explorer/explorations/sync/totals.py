"""The sums that are kept beside the calls, so that a list or a total never has to read those."""

from collections.abc import Collection

from django.db import connection

from explorer.explorations.models import BreakRow, ContentsRow, FileRow, SourceSession, UsageRow
from explorer.explorations.sync.rankings import BREAK_VALUES, FILE_VALUES, rankings_of
from explorer.explorations.sync.turns import take_turn

_BY_HOUR = """
    INSERT INTO explorations_usagerow (
        session_id, hour, project, source, model, calls, unpriced_calls,
        prompt, cache_reported, cached, cache_write, output, reasoning, cost_usd
    )
    SELECT session_id, hour, project, source, model, count(*), count(*) - count(cost_usd),
        sum(prompt), sum(iif(cache_read IS NULL, NULL, prompt)), sum(cache_read),
        sum(cache_write), sum(output), sum(reasoning), sum(cost_usd)
    FROM (
        SELECT c.*, s.project, s.source,
            strftime('%%s', coalesce(c.at, s.updated_at)) / 3600 AS hour,
            coalesce(cache_write_5m + coalesce(cache_write_1h, 0), cache_write_1h) AS cache_write,
            fresh_input + coalesce(cache_read, 0)
                + coalesce(cache_write_5m, 0) + coalesce(cache_write_1h, 0) AS prompt
        FROM explorations_callrow c JOIN explorations_sourcesession s ON s.id = c.session_id
        WHERE c.session_id = %s AND c.copy_of_id IS NULL
    )
    GROUP BY hour, model
"""
_BY_SESSION = """
    UPDATE explorations_sourcesession
    SET (call_count, unpriced_calls, cost_usd) = (
            SELECT total(calls), total(unpriced_calls), sum(cost_usd)
            FROM explorations_usagerow WHERE session_id = explorations_sourcesession.id
        ),
        shared_output_tokens = (
            SELECT coalesce(sum(output), 0) FROM explorations_callrow
            WHERE session_id = explorations_sourcesession.id AND copy_of_id IS NOT NULL
        )
    WHERE id = %s
"""


def sum_calls(sessions: Collection[int]) -> None:
    keys = [[pk] for pk in sessions]
    with connection.cursor() as cursor:
        cursor.executemany(f"DELETE FROM {UsageRow._meta.db_table} WHERE session_id = %s", keys)
        cursor.executemany(_BY_HOUR, keys)
        cursor.executemany(_BY_SESSION, keys)


def rank_again(session: SourceSession) -> None:
    """Store a session's breaks and files again, now that its copied calls are known."""
    place = session.project, session.source, session.updated_at
    contents = ContentsRow.contents_of(session)
    breaks, files = rankings_of(session.calls(), contents, *place, session.copied_calls())
    session.break_rows.all().delete()
    session.file_rows.all().delete()
    BreakRow.objects.bulk_create(
        BreakRow(session=session, **dict(zip(BREAK_VALUES, row, strict=True))) for row in breaks
    )
    FileRow.objects.bulk_create(
        FileRow(session=session, **dict(zip(FILE_VALUES, row, strict=True))) for row in files
    )


def add_subagents() -> None:
    """Brings every `total_cost_usd` up to date."""
    sessions = SourceSession.objects.order_by()
    rows = list(sessions.values_list("pk", "parent", "cost_usd", "total_cost_usd"))
    parents = {pk: parent for pk, parent, *_ in rows}
    sums: dict[int, float] = {}
    for pk, _, cost, _ in sorted(rows):
        above, seen = pk, set()
        while cost is not None and above in parents and above not in seen:
            seen.add(above)
            sums[above] = sums.get(above, 0) + cost
            above = parents[above]
    if changes := [(sums.get(pk), pk) for pk, *_, stored in rows if sums.get(pk) != stored]:
        with take_turn(), connection.cursor() as cursor:
            statement = "UPDATE explorations_sourcesession SET total_cost_usd = %s WHERE id = %s"
            cursor.executemany(statement, changes)

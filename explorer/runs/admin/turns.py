from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from explorer.common.figures import dollars, duration, number
from explorer.runs.admin.history import HistoryAdmin, excerpt, json_number, run_link, usage_totals
from explorer.runs.models import Turn


class TurnAdmin(HistoryAdmin):
    date_hierarchy = "asked_at"
    list_display = ["asked", "in_run", "place", "status", "size", "latency", "cost", "asked_at"]
    list_filter = ["status", "run__answer_model", "asked_at"]
    ordering = ["-id"]
    search_fields = ["question", "answer", "error", "^run__id"]
    search_help_text = "Searches questions, answers and errors, and the start of a run's id."
    fields = readonly_fields = ("in_run",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Turn]:
        return Turn.objects.select_related("run").defer("steps", "answer")

    def totals(self, rows: QuerySet[Any]) -> dict[str, str]:
        asked = rows.exclude(question="")
        return {"Answers": number(asked.count()), **usage_totals(asked, "usage_json")}

    @admin.display(description="Question")
    def asked(self, turn: Turn) -> str:
        return excerpt(turn.question) or "(a context from elsewhere)"

    @admin.display(description="Run", ordering="run__title")
    def in_run(self, turn: Turn) -> str:
        return run_link(turn.run)

    @admin.display(description="Turn", ordering="index")
    def place(self, turn: Turn) -> int:
        return turn.index + 1

    @admin.display(description="Context tokens", ordering="tokens_after")
    def size(self, turn: Turn) -> str:
        return number(turn.tokens_after)

    @admin.display(ordering="latency_ms")
    def latency(self, turn: Turn) -> str:
        return "" if turn.is_seed else duration(turn.latency_ms)

    @admin.display(ordering=json_number("usage_json__costUsd"))
    def cost(self, turn: Turn) -> str:
        return "" if turn.is_seed else dollars(turn.usage.cost_usd)

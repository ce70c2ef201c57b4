from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from explorer.common.figures import dollars, duration, number
from explorer.runs.admin.history import HistoryAdmin, excerpt, json_number, run_link, usage_totals
from explorer.runs.models import Card
from explorer.runs.templatetags.verdicts import cache_verdict


class OutcomeFilter(admin.SimpleListFilter):
    title = "outcome"
    parameter_name = "outcome"
    conditions: dict[str, dict[str, Any]] = {
        "failed": {"result_json__has_key": "error"},
        "shared": {"result_json__sharedPrefix": True},
        "missed": {"result_json__has_key": "missCause"},
        "rebuilt": {"result_json__sharedPrefix": False, "result_json__modelCalls__gt": 0},
        "skipped": {"status": Card.Status.SKIPPED},
        "superseded": {"superseded": True},
    }

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(name, name.capitalize()) for name in self.conditions]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Card]) -> QuerySet[Card]:
        return queryset.filter(**self.conditions.get(self.value() or "", {}))


class CardAdmin(HistoryAdmin):
    list_display = ["label", "text", "in_run", "place", "cache", "latency", "cost"]
    list_filter = [OutcomeFilter, "probe_id", "turn__run__fanout_model", "turn__asked_at"]
    ordering = ["-id"]
    search_fields = ["probe_id", "result_json__text", "result_json__error", "^turn__run__id"]
    search_help_text = "Searches results and errors, and the start of a run's id."
    fields = readonly_fields = ("in_run",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Card]:
        unread = ("replacement", "turn__question", "turn__answer", "turn__steps")
        return Card.objects.select_related("turn__run").defer(*unread)

    def totals(self, rows: QuerySet[Any]) -> dict[str, str]:
        called = rows.filter(result_json__modelCalls__gt=0)
        return {"Results": number(rows.count()), **usage_totals(called, "result_json")}

    @admin.display(description="Probe", ordering="probe_id")
    def label(self, card: Card) -> str:
        return str(card)

    @admin.display(description="Result")
    def text(self, card: Card) -> str:
        result = card.result
        return excerpt(result.error or result.text) if result else f"({card.status})"

    @admin.display(description="Run", ordering="turn__run__title")
    def in_run(self, card: Card) -> str:
        return run_link(card.turn.run)

    @admin.display(description="Turn", ordering="turn__index")
    def place(self, card: Card) -> int:
        return card.turn.index + 1

    def cache(self, card: Card) -> str:
        return cache_verdict(result).text if (result := card.result) else ""

    @admin.display(ordering=json_number("result_json__latencyMs"))
    def latency(self, card: Card) -> str:
        return duration(result.latency_ms) if (result := card.result) else ""

    @admin.display(ordering=json_number("result_json__costUsd"))
    def cost(self, card: Card) -> str:
        return dollars(result.usage.cost_usd) if (result := card.result) else ""

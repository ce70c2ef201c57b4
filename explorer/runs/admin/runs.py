"""Every command loads the admin, so it imports the engine and the run's files late."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models import Sum as SqlSum
from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.html import format_html_join
from django.utils.text import smart_split

from explorer.common.figures import number
from explorer.common.threads import on_loop
from explorer.runs.admin.history import HistoryAdmin
from explorer.runs.engine.jobs import jobs_of, turns_under_way
from explorer.runs.models import Card, Run, Turn
from explorer.usage.sums import Sum

TURNS_A_PAGE = 20

_HEADLINE = ("links", "answer_model", "fanout_model", "turn_total", "size", "cost")
_SETTINGS = (
    "system_prompt", "use_tools", "thinking", "probe_set", "schedule",
    "created_at", "updated_at", "imported_at", "id", "folder",
)  # fmt: skip


def _tell_pages(run_id: str) -> None:
    from explorer.runs.engine import actions

    transaction.on_commit(partial(on_loop, actions.announce, run_id))


class TurnStatusFilter(admin.SimpleListFilter):
    title = "status of any turn"
    parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return list(Turn.Status.choices)

    def queryset(self, request: HttpRequest, queryset: QuerySet[Run]) -> QuerySet[Run]:
        turns = Turn.objects.filter(run=OuterRef("pk"), status=self.value())
        return queryset.filter(Exists(turns)) if self.value() else queryset


class RunAdmin(HistoryAdmin):
    actions = ["export"]
    date_hierarchy = "created_at"
    list_display = [
        "name",
        "answer_model",
        "status",
        "turn_total",
        "size",
        "cost",
        "updated_at",
        "links",
    ]
    list_filter = ["answer_model", "fanout_model", TurnStatusFilter, "updated_at"]
    search_fields = ["title"]
    search_help_text = "Searches titles, questions and answers, and the start of an id."
    readonly_fields = [*_HEADLINE, *_SETTINGS]
    fieldsets = [
        (None, {"fields": ["title", *_HEADLINE]}),
        ("Settings and files", {"fields": _SETTINGS, "classes": ["collapse"]}),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        newest = Turn.objects.filter(run=OuterRef("pk")).order_by("-index").values("status")[:1]
        return Run.objects.listed().annotate(newest_status=Subquery(newest))

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Run], search_term: str
    ) -> tuple[QuerySet[Run], bool]:
        """Django's own search would join the turns once for each word, and repeat the totals."""
        for word in (quoted.strip("\"'") for quoted in smart_split(search_term)):
            said = Q(question__icontains=word) | Q(answer__icontains=word)
            in_turns = Exists(Turn.objects.filter(said, run=OuterRef("pk")))
            queryset = queryset.filter(Q(title__icontains=word) | Q(id__startswith=word) | in_turns)
        return queryset, False

    def totals(self, rows: QuerySet[Run]) -> dict[str, str]:
        found = rows.aggregate(
            runs=Count("pk"),
            turn_sum=SqlSum("turn_count", default=0),
            cost=SqlSum("cost_usd", default=0),
            unpriced=SqlSum("unpriced_calls", default=0),
        )
        return {
            "Runs": number(found["runs"]),
            "Turns": number(found["turn_sum"]),
            "Cost": Sum(found["cost"], found["unpriced"]).as_dollars,
        }

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        turns = context["original"].turns.prefetch_related("cards__switches")
        page = Paginator(turns, TURNS_A_PAGE).get_page(request.GET.get("page"))
        numbers = page.paginator.get_elided_page_range(page.number)
        context["show_save_and_continue"] = False
        context |= {
            "title": context["subtitle"],
            "subtitle": None,
            "page": page,
            "page_numbers": numbers,
        }
        return super().render_change_form(request, context, *args, **kwargs)

    def has_change_permission(self, request: HttpRequest, obj: Run | None = None) -> bool:
        return admin.ModelAdmin.has_change_permission(self, request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Run | None = None) -> bool:
        return admin.ModelAdmin.has_delete_permission(self, request, obj)

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        return super().formfield_for_dbfield(db_field, request, required=True, **kwargs)

    def save_model(self, request: HttpRequest, obj: Run, form: Any, change: bool) -> None:
        if form.has_changed():
            from explorer.runs.files import directory
            from explorer.runs.store.runs import rename

            rename(obj.pk, obj.title)
            transaction.on_commit(partial(directory.update, obj.pk, *turns_under_way(obj.pk)))
            _tell_pages(obj.pk)

    def delete_model(self, request: HttpRequest, obj: Run) -> None:
        self.delete_queryset(request, Run.objects.filter(pk=obj.pk))

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Run]) -> None:
        for run_id in queryset.values_list("pk", flat=True):
            _tell_pages(run_id)
        super().delete_queryset(request, queryset)

    def get_deleted_objects(
        self, objs: Iterable[Run], request: HttpRequest
    ) -> tuple[list[str], dict[str, int], set[str], list[str]]:
        """Counts only: Django would list every turn and card."""
        runs = list(objs)
        counts = {
            "runs": len(runs),
            "turns": sum(run.turn_count for run in runs),
            "probe results": Card.objects.filter(turn__run__in=runs).count(),
        }
        listed = [
            f"{run}: {run.turn_count:,} turn{pluralize(run.turn_count)}, and its files"
            for run in runs
        ]
        busy = [f"A turn under way in “{run}”. Stop it first." for run in runs if jobs_of(run.pk)]
        return listed, counts, set(), busy

    @admin.action(description="Export selected runs as a zip", permissions=["view"])
    def export(self, request: HttpRequest, queryset: QuerySet[Run]) -> HttpResponse | None:
        from explorer.runs.files.transfer.exports import zip_response

        return zip_response(runs) if (runs := list(queryset)) else None

    @admin.display(description="Title", ordering="title")
    def name(self, run: Run) -> str:
        return str(run)

    @admin.display(description="Last turn", ordering="newest_status")
    def status(self, run: Any) -> str:
        return str(run.newest_status)

    @admin.display(description="Turns", ordering="turn_count")
    def turn_total(self, run: Run) -> str:
        return number(run.turn_count)

    @admin.display(description="Context tokens", ordering="context_tokens")
    def size(self, run: Run) -> str:
        return number(run.context_tokens)

    @admin.display(ordering="cost_usd")
    def cost(self, run: Run) -> str:
        return Sum(run.cost_usd, run.unpriced_calls).as_dollars

    @admin.display(description="Open")
    def links(self, run: Run) -> str:
        pages = {"Page": "runs:run", "Report": "runs:report", "Zip": "runs:export"}
        urls = ((reverse(name, args=[run.pk]), label) for label, name in pages.items())
        return format_html_join(" · ", '<a href="{}">{}</a>', urls)

    def folder(self, run: Run) -> str:
        from explorer.runs.files import directory

        return str(directory.folder_of(run.pk))

"""What the admin's three lists share."""

from typing import TYPE_CHECKING, Any

from django.contrib import admin
from django.db.models import Count, FloatField, Func, QuerySet
from django.db.models import Sum as SqlSum
from django.db.models.fields.json import KT
from django.db.models.functions import Cast
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.text import Truncator

from explorer.runs.models import Run
from explorer.usage.sums import Sum

if TYPE_CHECKING:
    ModelAdmin = admin.ModelAdmin[Any]
else:
    ModelAdmin = admin.ModelAdmin


class HistoryAdmin(ModelAdmin):
    """Read-only, with totals over whatever the search and the filters leave."""

    change_list_template = "admin/runs/totalled_list.html"
    view_on_site = False
    list_per_page = 50
    show_facets = admin.ShowFacets.NEVER

    def totals(self, rows: QuerySet[Any]) -> dict[str, str]:
        raise NotImplementedError

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        title = str(self.opts.verbose_name_plural).capitalize()
        response = super().changelist_view(request, {"title": title, **(extra_context or {})})
        context = getattr(response, "context_data", None) or {}
        if "cl" in context:
            context["totals"] = self.totals(context["cl"].queryset.order_by())
        return response

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


def json_number(path: str) -> Func:
    return Cast(KT(path), FloatField())


def usage_totals(rows: QuerySet[Any], field: str) -> dict[str, str]:
    """Of rows that each hold a usage in a JSON field."""

    def total(key: str) -> Sum:
        figure = json_number(f"{field}__{key}")
        found = rows.aggregate(floor=SqlSum(figure), known=Count(figure), all=Count("pk"))
        return Sum(found["floor"] or 0, found["all"] - found["known"])

    return {
        "Prompt tokens": total("promptTokens").as_tokens,
        "Cached": total("cachedTokens").as_tokens,
        "Output": total("completionTokens").as_tokens,
        "Cost": total("costUsd").as_dollars,
    }


def run_link(run: Run) -> str:
    url = reverse("admin:runs_run_change", args=[run.pk])
    return format_html('<a href="{}">{}</a>', url, excerpt(str(run), 40))


def excerpt(text: str, length: int = 80) -> str:
    return Truncator(" ".join(text[: 4 * length].split())).chars(length)

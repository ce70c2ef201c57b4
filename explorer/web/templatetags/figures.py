"""Template filters for figures, times and model text."""

from datetime import datetime

from django import template
from django.utils.timesince import timesince

from explorer.common.figures import dollars, duration, number, percent, rough_dollars, total_cost
from explorer.web.markdown.render import render_markdown

register = template.Library()
register.filter("markdown", render_markdown)
for figure in (dollars, duration, number, percent, rough_dollars, total_cost):
    register.filter(figure)


@register.filter
def ago(moment: datetime) -> str:
    elapsed = timesince(moment, depth=1)
    return "just now" if elapsed.startswith("0") else f"{elapsed} ago"

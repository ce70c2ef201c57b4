from django import template
from django.core import checks

from explorer.runs.files.strays import check_strays

register = template.Library()


@register.simple_tag
def stray_run_warnings() -> list[checks.Warning]:
    return check_strays(["default"])

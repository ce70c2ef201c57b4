"""The admin. History is read-only: a run can only be renamed, exported or deleted."""

from django.contrib import admin

from explorer.runs.admin.cards import CardAdmin
from explorer.runs.admin.runs import RunAdmin
from explorer.runs.admin.turns import TurnAdmin
from explorer.runs.models import Card, Run, Turn

admin.site.site_header = admin.site.site_title = "Context Explorer"
admin.site.index_title = "History"
admin.site.enable_nav_sidebar = False

admin.site.register(Run, RunAdmin)
admin.site.register(Turn, TurnAdmin)
admin.site.register(Card, CardAdmin)

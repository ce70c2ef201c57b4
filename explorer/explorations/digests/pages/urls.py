from django.urls import path

from explorer.explorations.digests.pages import asking, digesting, surveying, tabs

SESSION = "sessions/<int:pk>"

urlpatterns = [
    path("overview", surveying.overview, name="overview"),
    path("ranked", surveying.ranked, name="ranked"),
    path("ask", asking.page, name="ask"),
    path("ask/answer", asking.answer, name="answer"),
    path(f"{SESSION}/phases", tabs.phases, name="phases"),
    path(f"{SESSION}/facts", tabs.facts, name="facts"),
    path(f"{SESSION}/diff", tabs.diff, name="diff"),
    path(f"{SESSION}/digest", digesting.start, name="digest"),
    path(f"{SESSION}/digest/progress", digesting.progress, name="digest_progress"),
    path(f"{SESSION}/digest/stop", digesting.stop, name="digest_stop"),
]

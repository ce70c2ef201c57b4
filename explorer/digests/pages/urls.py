from django.urls import path

from explorer.digests.pages import ask, build, surveys, tabs

SESSION = "sessions/<int:pk>"

urlpatterns = [
    path("overview", surveys.overview, name="overview"),
    path("ranked", surveys.ranked, name="ranked"),
    path("ask", ask.page, name="ask"),
    path("ask/answer", ask.answer, name="answer"),
    path(f"{SESSION}/phases", tabs.phases, name="phases"),
    path(f"{SESSION}/facts", tabs.facts, name="facts"),
    path(f"{SESSION}/diff", tabs.diff, name="diff"),
    path(f"{SESSION}/digest", build.start, name="digest"),
    path(f"{SESSION}/digest/progress", build.progress, name="digest_progress"),
    path(f"{SESSION}/digest/stop", build.stop, name="digest_stop"),
]

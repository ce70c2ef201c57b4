from django.urls import path

from explorer.explorations.pages import (
    compact,
    explorations,
    intake,
    new_run,
    session,
    session_list,
)

SESSION = "sessions/<int:pk>"

urlpatterns = [
    path("", session_list.index, name="index"),
    path("sync", intake.status, name="sync"),
    path("skipped", intake.skipped, name="skipped"),
    path("upload", intake.upload, name="upload"),
    path("saved", explorations.saved, name="saved"),
    path("inferred", explorations.inferred, name="inferred"),
    path("exploration", explorations.exploration, name="exploration"),
    path("exploration/candidates", explorations.candidates, name="candidates"),
    path("exploration/change", explorations.change, name="change"),
    path("exploration/run", new_run.open_exploration, name="open"),
    path("exploration/save", explorations.save, name="save"),
    path("id/<path:name>", session.by_id, name="by_id"),
    path(SESSION, session.overview, name="session"),
    path(f"{SESSION}/beats", session.beats, name="beats"),
    path(f"{SESSION}/beats/<int:number>/explore", new_run.explore_beat, name="explore"),
    path(f"{SESSION}/compact", compact.screen, name="compact"),
    path(f"{SESSION}/compact/cards", compact.cards, name="compact-cards"),
    path(f"{SESSION}/compact/change", compact.change, name="compact-change"),
    path(f"{SESSION}/compact/continue", compact.continue_in_tool, name="compact-continue"),
    path(f"{SESSION}/compact/here", compact.continue_here, name="compact-here"),
    path(f"{SESSION}/compact/progress", compact.progress, name="compact-progress"),
    path(f"{SESSION}/compact/stop", compact.stop, name="compact-stop"),
    path(f"{SESSION}/compact/write", compact.write, name="compact-write"),
    path(f"{SESSION}/compactions", session.compactions, name="compactions"),
    path(f"{SESSION}/messages/<int:position>", session.entry, name="entry"),
    path(f"{SESSION}/transcript", session.transcript, name="transcript"),
]

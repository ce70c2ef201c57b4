from django.urls import URLPattern, URLResolver, include, path

from explorer.explorations.pages import explorations, exploring, listing, session, syncing

SESSION = "sessions/<int:pk>"

pages: list[URLPattern | URLResolver] = [
    path("", listing.index, name="index"),
    path("sync", syncing.status, name="sync"),
    path("skipped", syncing.skipped, name="skipped"),
    path("upload", syncing.upload, name="upload"),
    path("saved", explorations.saved, name="saved"),
    path("inferred", explorations.inferred, name="inferred"),
    path("exploration", explorations.exploration, name="exploration"),
    path("exploration/candidates", explorations.candidates, name="candidates"),
    path("exploration/change", explorations.change, name="change"),
    path("exploration/run", exploring.open_exploration, name="open"),
    path("exploration/save", explorations.save, name="save"),
    path("id/<path:name>", session.by_id, name="by_id"),
    path(SESSION, session.overview, name="session"),
    path(f"{SESSION}/beats", session.beats, name="beats"),
    path(f"{SESSION}/beats/<int:number>/explore", exploring.explore_beat, name="explore"),
    path(f"{SESSION}/compactions", session.compactions, name="compactions"),
    path(f"{SESSION}/messages/<int:position>", session.entry, name="entry"),
    path(f"{SESSION}/transcript", session.transcript, name="transcript"),
    path("", include("explorer.digests.pages.urls")),
]

app_name = "explorations"
urlpatterns = [path("explorations/", include(pages))]

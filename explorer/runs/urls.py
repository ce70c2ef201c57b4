from django.urls import include, path

app_name = "runs"
urlpatterns = [
    path("api/", include("explorer.runs.api.urls")),
    path("", include("explorer.runs.pages.report")),
    path("", include("explorer.runs.pages.urls")),
]

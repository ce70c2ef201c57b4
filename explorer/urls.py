from django.contrib import admin
from django.contrib.auth.views import LogoutView
from django.urls import include, path

from explorer.access.views import SignIn
from explorer.digests.pages import urls as digests
from explorer.explorations import urls as explorations

handler400 = "explorer.web.error_pages.bad_request"
handler403 = "explorer.web.error_pages.forbidden"
handler404 = "explorer.web.error_pages.not_found"
handler500 = "explorer.web.error_pages.server_error"

urlpatterns = [
    path("login/", SignIn.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("admin/", admin.site.urls),
    path("", include("explorer.runs.urls")),
    # Digests add their pages to the browser of sessions, under its path and its namespace.
    path(
        "explorations/", include((explorations.urlpatterns + digests.urlpatterns, "explorations"))
    ),
]

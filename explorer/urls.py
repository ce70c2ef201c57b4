from django.contrib import admin
from django.contrib.auth.views import LogoutView
from django.urls import include, path

from explorer.access.views import SignIn

handler400 = "explorer.errors.bad_request"
handler403 = "explorer.errors.forbidden"
handler404 = "explorer.errors.not_found"
handler500 = "explorer.errors.server_error"

urlpatterns = [
    path("login/", SignIn.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("admin/", admin.site.urls),
    path("", include("explorer.runs.urls")),
    path("", include("explorer.explorations.urls")),
]

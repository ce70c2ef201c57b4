from django.urls import path

from explorer.runs.api import views

urlpatterns = [
    path("defaults", views.defaults),
    path("strategies", views.strategies),
    path("runs", views.create),
    path("runs/<str:run_id>", views.show),
    path("runs/<str:run_id>/ask", views.ask),
    path("runs/<str:run_id>/automatic-compaction", views.automatic_compaction),
    path("runs/<str:run_id>/context", views.context),
    path("runs/<str:run_id>/continue-from", views.continue_from),
    path("runs/<str:run_id>/fork", views.fork),
    path("runs/<str:run_id>/restore", views.restore),
    path("runs/<str:run_id>/stop", views.stop),
    path("runs/<str:run_id>/undo", views.undo),
]

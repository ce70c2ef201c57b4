from django.urls import path

from explorer.runs.pages import actions, asking, sent_request, views

RUN = "runs/<str:run_id>"
TURN = f"{RUN}/turns/<int:index>"
CARD = f"{TURN}/probes/<str:probe_id>"

urlpatterns = [
    path("", views.home, name="home"),
    path("index.html", views.home),
    path("models", views.model_options, name="models"),
    path("run-list", views.run_list, name="list"),
    path("new-run", asking.new_run, name="new"),
    path("ask", asking.start, name="start"),
    path(RUN, views.run_page, name="run"),
    path(f"{RUN}/ask", asking.ask, name="ask"),
    path(f"{RUN}/carry", asking.carry, name="carry"),
    path(f"{RUN}/configure", actions.configure, name="configure"),
    path(f"{RUN}/context", views.context, name="context"),
    path(f"{RUN}/delete", actions.delete, name="delete"),
    path(f"{RUN}/rename", actions.rename, name="rename"),
    path(f"{RUN}/restore", actions.restore, name="restore"),
    path(f"{RUN}/stop", actions.stop, name="stop"),
    path(f"{RUN}/undo", actions.undo, name="undo"),
    path(f"{TURN}/probe", actions.probe, name="probe"),
    path(f"{TURN}/retry", asking.retry, name="retry"),
    path(f"{CARD}/continue", actions.continue_from, name="continue"),
    path(f"{CARD}/request", sent_request.show, name="request"),
    path(f"{CARD}/rerun", actions.rerun, name="rerun"),
]

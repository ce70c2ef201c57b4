from django.urls import path

from explorer.runs.pages import (
    baselines,
    buttons,
    comparison,
    controls,
    questions,
    sent_request,
    views,
)
from explorer.runs.pages.shown import as_shown

RUN = "runs/<str:run_id>"
TURN = f"{RUN}/turns/<int:index>"
CARD = f"{TURN}/probes/<str:probe_id>"

urlpatterns = [
    path("", views.home, name="home"),
    path("index.html", views.home),
    path("models", views.model_options, name="models"),
    path("run-list", views.run_list, name="list"),
    path("new-run", questions.new_run, name="new"),
    path("ask", questions.start, name="start"),
    path("probe-sets/edit", controls.open_editor, name="edit-probes"),
    path("probe-sets/rearrange", controls.rearrange, name="rearrange-probes"),
    path("probe-sets/save", controls.save_set, name="save-probes"),
    path("probe-sets/delete", controls.delete_set, name="delete-probes"),
    path(RUN, views.run_page, name="run"),
    path(f"{RUN}/ask", questions.ask, name="ask"),
    path(f"{RUN}/carry", as_shown(questions.carry), name="carry"),
    path(f"{RUN}/configure", buttons.configure, name="configure"),
    path(f"{RUN}/context", views.context, name="context"),
    path(f"{RUN}/delete", buttons.delete, name="delete"),
    path(f"{RUN}/rename", buttons.rename, name="rename"),
    path(f"{RUN}/restore", as_shown(buttons.restore), name="restore"),
    path(f"{RUN}/stop", buttons.stop, name="stop"),
    path(f"{RUN}/undo", as_shown(buttons.undo), name="undo"),
    path(f"{RUN}/automatic", controls.compact_automatically, name="automatic"),
    path(f"{RUN}/pin", baselines.pin, name="pin"),
    path(f"{TURN}/probe", buttons.probe, name="probe"),
    path(f"{TURN}/retry", as_shown(questions.retry), name="retry"),
    path(f"{TURN}/fit", comparison.fit, name="fit"),
    path(f"{TURN}/fork", controls.fork, name="fork-turn"),
    path(f"{TURN}/one-off", controls.one_off, name="one-off"),
    path(f"{TURN}/compare", comparison.page, name="compare"),
    path(f"{TURN}/compare/adopt", as_shown(comparison.adopt_answer), name="adopt-answer"),
    path(f"{TURN}/compare/progress", comparison.progress, name="compare-progress"),
    path(f"{TURN}/compare/quiz", comparison.quiz, name="quiz"),
    path(f"{TURN}/compare/start", comparison.compare, name="compare-start"),
    path(f"{TURN}/compare/stop", comparison.stop, name="compare-stop"),
    path(f"{TURN}/compare/try", comparison.try_question, name="try"),
    path(f"{CARD}/continue", as_shown(buttons.continue_from), name="continue"),
    path(f"{CARD}/request", sent_request.show, name="request"),
    path(f"{CARD}/rerun", buttons.rerun, name="rerun"),
    path(f"{CARD}/adopt", as_shown(baselines.adopt), name="adopt"),
    path(f"{CARD}/elsewhere", baselines.elsewhere, name="elsewhere"),
    path(f"{CARD}/handoff", baselines.hand_off, name="handoff"),
    path(f"{CARD}/loss", baselines.loss, name="loss"),
    path(f"{CARD}/summary", baselines.summary, name="summary"),
]

from django.urls import path

from explorer.runs.choosing.pages import baselines, comparison, control
from explorer.runs.pages.urls import CARD, RUN, TURN

urlpatterns = [
    path("probe-sets/edit", control.open_editor, name="edit-probes"),
    path("probe-sets/rearrange", control.rearrange, name="rearrange-probes"),
    path("probe-sets/save", control.save_set, name="save-probes"),
    path("probe-sets/delete", control.delete_set, name="delete-probes"),
    path(f"{RUN}/automatic", control.compact_automatically, name="automatic"),
    path(f"{RUN}/pin", baselines.pin, name="pin"),
    path(f"{TURN}/fit", comparison.fit, name="fit"),
    path(f"{TURN}/fork", control.fork, name="fork-turn"),
    path(f"{TURN}/one-off", control.one_off, name="one-off"),
    path(f"{TURN}/compare", comparison.page, name="compare"),
    path(f"{TURN}/compare/adopt", comparison.adopt_answer, name="adopt-answer"),
    path(f"{TURN}/compare/progress", comparison.progress, name="compare-progress"),
    path(f"{TURN}/compare/quiz", comparison.quiz, name="quiz"),
    path(f"{TURN}/compare/start", comparison.compare, name="compare-start"),
    path(f"{TURN}/compare/stop", comparison.stop, name="compare-stop"),
    path(f"{TURN}/compare/try", comparison.try_question, name="try"),
    path(f"{CARD}/adopt", baselines.adopt, name="adopt"),
    path(f"{CARD}/handoff", baselines.hand_off, name="handoff"),
    path(f"{CARD}/loss", baselines.loss, name="loss"),
    path(f"{CARD}/summary", baselines.summary, name="summary"),
]

"""What an open page polls. Each answer is a mark, and the page renews itself when that changes."""

from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from explorer.explorations.pages.marks import list_mark, session_mark
from explorer.explorations.pages.tabs import current_session, get_session
from explorer.explorations.sync.watch import keep_up


@require_safe
@never_cache
def session_list(request: HttpRequest) -> JsonResponse:
    keep_up()
    return JsonResponse({"mark": list_mark()})


@require_safe
@never_cache
def session(request: HttpRequest, pk: int) -> JsonResponse:
    current_session(pk)
    keep_up()  # its sub-agents have files of their own
    return JsonResponse({"mark": session_mark(get_session(pk))})

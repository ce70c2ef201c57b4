"""Django's HTTP handler, able to read a long pasted question in little memory."""

from django.conf import settings
from django.core.exceptions import BadRequest, TooManyFieldsSent
from django.core.handlers.asgi import ASGIHandler, ASGIRequest
from django.http import QueryDict
from django.utils.datastructures import MultiValueDict

_LARGE_FORM_BYTES = 64 * 1024


def parse_form(body: bytes) -> QueryDict:
    """Like `QueryDict(body)`, which takes a gigabyte to read 4 MiB of escaped non-ASCII text."""
    if body.count(b"&") >= (settings.DATA_UPLOAD_MAX_NUMBER_FIELDS or len(body) + 1):
        raise TooManyFieldsSent
    form = QueryDict(mutable=True)
    for field in filter(None, body.split(b"&")):
        name, _, value = field.partition(b"=")
        form.appendlist(_unescape(name), _unescape(value))
    return form


def _unescape(text: bytes) -> str:
    # Respelt as Python's \xNN escapes, which a codec undoes in one pass.
    respelt = text.replace(b"+", b" ").replace(b"\\", b"%5c").replace(b"%", b"\\x")
    try:
        return respelt.decode("unicode_escape").encode("latin-1").decode(errors="replace")
    except UnicodeDecodeError:
        raise BadRequest("A % in the form is not followed by two hex digits.") from None


class Request(ASGIRequest):
    def _load_post_and_files(self) -> None:
        is_form = self.method == "POST" and self.content_type == "application/x-www-form-urlencoded"
        if is_form and len(self.body) > _LARGE_FORM_BYTES:
            self._post = parse_form(self.body)
            self._files: MultiValueDict[str, object] = MultiValueDict()
        else:
            super()._load_post_and_files()


class Handler(ASGIHandler):
    request_class = Request

"""The errors that are explained to the user. Each one's text names the cause and the remedy.

    Refusal                     status 400, exit code 1
    ├── Invalid                 also a ValueError
    │   ├── TranscriptError     in `transcripts`
    │   └── ManifestError       in `explorations`
    ├── NotFound                404
    │   ├── UnknownSession      in `explorations`; also a LookupError
    │   └── UnknownExploration  in `explorations`; also a LookupError
    ├── Unagreed                402; in `consent`
    ├── Busy                    409
    ├── Outdated                409; what the page showed is no longer so
    ├── TooLarge                413
    ├── Overloaded              429
    └── Interrupted             exit code 130
    ModelError                  in `compaction`, which knows no app; shown as a Refusal is
    CompactionError             likewise

Raise one and let it pass. `web.error_pages.ExplainedErrors` makes it the response of a page or of
the API, and `console.command.explained` makes it a command's last words. Anything else is a bug.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from compaction import CompactionError, ModelError


class Refusal(Exception):
    status = 400
    exit_code = 1


class Invalid(Refusal, ValueError):
    """An argument or a file that cannot be used."""


class NotFound(Refusal):
    status = 404


class Busy(Refusal):
    status = 409


class Outdated(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class Overloaded(Refusal):
    status = 429


class Interrupted(Refusal):
    exit_code = 130


EXPLAINED = (Refusal, ModelError, CompactionError)


def as_refusal(error: BaseException) -> Refusal:
    """One of `EXPLAINED`, with a status and an exit code."""
    return error if isinstance(error, Refusal) else Refusal(str(error))


@contextmanager
def invalid_if(*kinds: type[Exception]) -> Iterator[None]:
    """For a block in which these errors mean that the user's input is bad."""
    try:
        yield
    except kinds as error:
        raise Invalid(str(error)) from error

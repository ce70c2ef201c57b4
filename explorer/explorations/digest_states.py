"""Filters of Source Sessions by the state of their Digest. Every session passes exactly one."""

from django.db.models import F, Q

_CURRENT = Q(digest__fingerprint=F("fingerprint"))
STATES = {
    "digested": _CURRENT & Q(digest__complete=True),
    "indexed": _CURRENT & Q(digest__complete=False),
    "stale": Q(digest__isnull=False) & ~_CURRENT,
    "none": Q(digest__isnull=True),
}

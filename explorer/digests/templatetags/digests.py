"""Template tags that show Digests in the pages of sessions."""

from typing import TYPE_CHECKING

from django import template

from explorer.digests.links import link_to
from explorer.digests.models import Digest
from explorer.digests.ranked_search import Ranked, rank
from explorer.explorations.models import SourceSession
from explorer.explorations.pages.filters import Filters

if TYPE_CHECKING:
    from explorer.digests.pages.jobs import DigestJob

register = template.Library()
register.filter("beat_url", link_to)

_BEST_SHOWN = 3


@register.filter
def digest_job(session: SourceSession) -> "DigestJob | None":
    # Every command loads every tag library, and most have no use for the pipeline.
    from explorer.digests.pages.jobs import DigestJob

    return next(iter(DigestJob.running(str(session.pk))), None)


@register.filter
def digest_failure(session: SourceSession) -> str:
    from explorer.digests.pages.jobs import DigestJob

    return DigestJob.note(str(session.pk))


@register.simple_tag
def any_digests() -> bool:
    return Digest.objects.exists()


@register.filter
def best_digests(filters: Filters) -> list[Ranked]:
    within = filters.sessions() if filters.narrows else None
    return rank(filters.query, within=within, limit=_BEST_SHOWN)

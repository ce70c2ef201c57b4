from django.urls import reverse

from explorer.explorations.models import SourceSession


def link_to(session: SourceSession, beat: int | None = None) -> str:
    """The page that shows a Beat's own words, or else the session's Digest."""
    if beat is None:
        return reverse("explorations:about", args=[session.pk])
    return f"{reverse('explorations:transcript', args=[session.pk])}?beat={beat}#beat-{beat}"

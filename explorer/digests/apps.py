from typing import Any

from django.apps import AppConfig

from explorer.explorations.signals import text_recovered


class DigestsConfig(AppConfig):
    name = "explorer.digests"

    def ready(self) -> None:
        text_recovered.connect(_text_recovered)


def _text_recovered(session: Any, versions: Any, **_: object) -> None:
    from explorer.digests.overwritten import return_digest

    return_digest(session, versions)

from functools import partial

from django.apps import AppConfig
from django.core import checks
from django.db import transaction
from django.db.models import Model
from django.db.models.signals import post_delete

from explorer.common import lookups


class RunsConfig(AppConfig):
    name = "explorer.runs"

    def ready(self) -> None:
        lookups.register()
        from explorer.runs.files.strays import check_strays

        checks.register(check_strays, "data_folder")
        post_delete.connect(_remove_files, sender=self.get_model("Run"))


def _remove_files(instance: Model, **_: object) -> None:
    from explorer.runs.files import directory

    transaction.on_commit(partial(directory.remove, instance.pk))

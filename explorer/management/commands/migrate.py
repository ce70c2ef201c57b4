from typing import Any

from django.conf import settings
from django.core.management.commands import migrate
from django.db import connection, transaction
from filelock import FileLock

from explorer.common.backups import back_up
from explorer.common.claim import running_url
from explorer.common.database import database_path, needs_migrating
from explorer.common.errors import Refusal
from explorer.common.startup import unusable_folder


class Command(migrate.Command):
    help = "Back the database up, then bring it up to date."

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            # Two commands may both find a new data folder.
            with FileLock(settings.DATA_DIR / "migrate.lock"):
                only_looking = options["plan"] or options["check_unapplied"]
                if (needs_migrating() or options["migration_name"]) and not only_looking:
                    self.prepare()
                # Django records a migration after committing it, and a kill in between would leave
                # a database that no start can open. SQLite turns its checks off only beforehand.
                with connection.constraint_checks_disabled(), transaction.atomic():
                    super().handle(*args, **options)
        except OSError as error:
            raise Refusal(unusable_folder(settings.DATA_DIR, error)) from error

    def prepare(self) -> None:
        if url := running_url():
            raise Refusal(f"The database needs migrating. Stop the server at {url} first.")
        if connection.introspection.table_names():
            backup = back_up(connection.connection, database_path())
            self.stderr.write(f"Backed the database up to {backup}", style_func=str)

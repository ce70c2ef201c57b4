"""Opening the database for a command or the server."""

import logging

from django.core import checks

from explorer.common.database import migrate_if_needed, read_only_if_needed
from explorer.common.startup import set_up_django

logger = logging.getLogger(__name__)


def open_database(*, to_read: bool = False) -> None:
    """Set Django up and migrate. What is only `to_read` opens in a full or read-only folder too."""
    set_up_django()
    if to_read and read_only_if_needed():
        return
    migrate_if_needed()
    for warning in checks.run_checks(tags=["data_folder"], databases=["default"]):
        logger.warning("%s\n  %s", warning.msg, warning.hint)

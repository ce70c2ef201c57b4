"""An upload, without the page that receives it."""

from explorer.explorations.sync.syncer import sync_file
from explorer.explorations.sync.uploads import keep


def add_upload(name, chunks):
    with keep(name, chunks) as path:
        return sync_file(path)

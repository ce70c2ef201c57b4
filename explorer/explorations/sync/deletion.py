"""The job that deletes a large upload, which takes about as long as reading it did."""

from explorer.common.jobs import Job
from explorer.common.threads import in_thread
from explorer.explorations.models import SourceSession
from explorer.explorations.sync.uploads import Upload


class DeletionJob(Job):
    """Its subject is the upload's id."""

    name = "deletion"
    cut_off = "The server stopped before it was done. Press Sync, then delete it again."

    def __init__(self, upload: Upload) -> None:
        super().__init__(upload.id)
        self.upload = upload

    @property
    def sessions_left(self) -> int:
        return SourceSession.objects.filter(path=self.upload.file.path).count()


async def start_deletion(upload: Upload) -> None:
    if not DeletionJob.running(upload.id):
        DeletionJob(upload).start(_delete(upload))


async def _delete(upload: Upload) -> None:
    await in_thread(upload.delete)

"""The socket that keeps a run page current. It only sends: actions are CSRF-checked POSTs."""

import asyncio
import logging
from collections.abc import Sequence
from itertools import groupby

from asgiref.sync import sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.http import QueryDict

from explorer.runs.errors import NotFound
from explorer.runs.events import EventLog, RunEvent, log_of
from explorer.runs.jobs import is_answering
from explorer.runs.pages.frames import Frames
from explorer.runs.pages.http import whole_number
from explorer.runs.pages.stream_frames import STREAM_EVENTS, StreamFrames, swap

logger = logging.getLogger(__name__)

FRAME_SECONDS = 0.05
_DELETED = '<p class="empty">This run was deleted. <a href="/">Start a new one</a>.</p>'


class RunConsumer(AsyncWebsocketConsumer):
    _feeding: asyncio.Task[None] | None = None
    _stream: StreamFrames | None = None

    async def connect(self) -> None:
        self._run_id: str = self.scope["url_route"]["kwargs"]["run_id"]
        self._query = QueryDict(self.scope["query_string"])
        self._frames = Frames(self._run_id, whole_number(self._query.get("turn")))
        await self.accept()
        self._feeding = asyncio.create_task(self._feed())

    async def disconnect(self, code: int) -> None:
        if self._feeding:
            self._feeding.cancel()

    async def _feed(self) -> None:
        try:
            await self._follow()
        except NotFound:
            await self.send(swap("innerHTML", "turns", _DELETED))
        except Exception:
            logger.exception("The page of run %s could not be updated", self._run_id)
            await self.close()

    async def _follow(self) -> None:
        log = log_of(self._run_id)
        cursor = await self._catch_up(log, self._query.get("seen", ""))
        while True:
            events = await log.read(cursor)
            if any(event.type in ("changed", "lost") for event in events):
                cursor = await self._catch_up(log, "")
            else:
                cursor = log.end
                await self._send_events(events)
            # Whatever arrives meanwhile goes out as one frame.
            await asyncio.sleep(FRAME_SECONDS)

    async def _catch_up(self, log: EventLog, seen: str) -> int:
        """Bring a page from version `seen` to the present. Returns the cursor to go on from."""
        cursor, self._stream = log.end, None
        under_way = log.latest_answer() if is_answering(self._run_id) else []
        if missed := await sync_to_async(self._frames.since)(seen):
            await self.send(missed)
        await self._send_events(under_way)
        return cursor

    async def _send_events(self, events: Sequence[RunEvent]) -> None:
        for streamed, group in groupby(events, lambda event: event.type in STREAM_EVENTS):
            batch = list(group)
            if not streamed:
                self._frames.streaming = None
                await self.send(await sync_to_async(self._frames.after)(batch))
                if self._frames.streaming is not None:
                    self._stream = StreamFrames(self._frames.streaming)
            elif self._stream and self._stream.index == batch[0].turn:
                await self.send(self._stream.render(batch))

"""The socket that keeps a run page current. It only sends: actions are CSRF-checked POSTs."""

import asyncio
import logging
from collections.abc import Sequence
from itertools import groupby

from channels.generic.websocket import AsyncWebsocketConsumer
from django.core.exceptions import ObjectDoesNotExist
from django.http import QueryDict
from django.template.loader import render_to_string

from explorer.common.errors import NotFound
from explorer.common.events import EventLog, RunEvent, log_of
from explorer.common.threads import in_thread
from explorer.runs.engine.jobs import is_answering
from explorer.runs.pages.frames import Frames
from explorer.runs.pages.stream_frames import STREAM_EVENTS, StreamFrames
from explorer.web.forms import Place

logger = logging.getLogger(__name__)

FRAME_SECONDS = 0.05
_STRAGGLER_SECONDS = 0.01
"""A fast stream is read in batches, each with a last token that would get a frame of its own."""


class RunConsumer(AsyncWebsocketConsumer):
    _feeding: asyncio.Task[None] | None = None
    _stream: StreamFrames | None = None

    async def connect(self) -> None:
        self._run_id: str = self.scope["url_route"]["kwargs"]["run_id"]
        self._query = QueryDict(self.scope["query_string"])
        self._frames = Frames(self._run_id, Place.read(self._query)["turn"])
        await self.accept()
        self._feeding = asyncio.create_task(self._feed())

    async def disconnect(self, code: int) -> None:
        if self._feeding:
            self._feeding.cancel()

    async def _feed(self) -> None:
        try:
            await self._follow()
        except (NotFound, ObjectDoesNotExist):
            await self.send(render_to_string("runs/deleted.html", {"run_id": self._run_id}))
        except Exception:
            logger.exception("The page of run %s could not be updated", self._run_id)
            await self.close()

    async def _follow(self) -> None:
        log = log_of(self._run_id)
        cursor = await self._catch_up(log, self._query.get("seen", ""))
        while True:
            if (await log.read(cursor))[-1].type == "delta":
                await asyncio.sleep(_STRAGGLER_SECONDS)
            events = await log.read(cursor)
            if any(event.type in ("changed", "lost") for event in events):
                cursor = await self._catch_up(log, "")
            else:
                cursor = log.end
                await self._send_frame(await self._render(events))
            # Whatever arrives meanwhile goes out as one frame.
            await asyncio.sleep(FRAME_SECONDS)

    async def _catch_up(self, log: EventLog, seen: str) -> int:
        """Bring a page from version `seen` to the present. Returns the cursor to go on from."""
        cursor, self._stream = log.end, None
        under_way = log.latest_answer() if is_answering(self._run_id) else []
        missed = await in_thread(self._frames.since, seen)
        # One frame, or the answer under way would be seen emptied and filled again.
        await self._send_frame(missed + await self._render(under_way))
        return cursor

    async def _send_frame(self, html: str) -> None:
        if html:
            await self.send(html)

    async def _render(self, events: Sequence[RunEvent]) -> str:
        parts: list[str] = []
        for streamed, group in groupby(events, lambda event: event.type in STREAM_EVENTS):
            batch = list(group)
            if not streamed:
                self._frames.streaming = None
                parts.append(await in_thread(self._frames.after, batch))
                if self._frames.streaming is not None:
                    self._stream = StreamFrames(self._frames.streaming)
            elif self._stream and self._stream.index == batch[0].turn:
                parts.append(await in_thread(self._stream.render, batch))
        return "".join(parts)

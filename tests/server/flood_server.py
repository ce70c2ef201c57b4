"""The real command with added routes that write without end, and count what they wrote."""

import asyncio

import django
from django.http import JsonResponse, StreamingHttpResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt

from explorer import cli
from explorer.common import limits, startup

PIECE = b"x" * 100_000
MOST = 3000
progress = {"written": 0, "ended": 0}


async def pieces():
    try:
        for _ in range(MOST):
            progress["written"] += len(PIECE)
            yield PIECE
            await asyncio.sleep(0)
    finally:
        progress["ended"] += 1


async def flood_http(request):
    return StreamingHttpResponse(pieces())


async def flood_socket(scope, receive, send):
    await receive()
    await send({"type": "websocket.accept"})
    closed = asyncio.ensure_future(receive())
    async for piece in pieces():
        if closed.done():
            return
        await send({"type": "websocket.send", "bytes": piece})


async def one_large_message(scope, receive, send):
    await receive()
    await send({"type": "websocket.accept"})
    await send({"type": "websocket.send", "bytes": b"x" * limits.SOCKET_MESSAGE_BYTES})
    await send({"type": "websocket.send", "text": "end"})


@csrf_exempt
def measure(request):
    sizes = {name: len(text.encode()) for name, text in request.POST.items()}
    return JsonResponse(sizes | {name: file.size for name, file in request.FILES.items()})


if __name__ == "__main__":
    limits.STALL_SECONDS = 2
    startup.configure()
    django.setup()
    from explorer import urls
    from explorer.runs.pages import sockets

    urls.urlpatterns += [
        path("flood", flood_http),
        path("measure", measure),
        path("progress", lambda request: JsonResponse(progress)),
    ]
    sockets.websocket_urlpatterns += [path("flood", flood_socket), path("large", one_large_message)]
    cli.main()

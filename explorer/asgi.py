"""The ASGI application: Django for HTTP, Channels for sockets."""

import os
from typing import Any

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application
from django.urls import re_path

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "explorer.settings")
_http = get_asgi_application()

# Consumers import models, so Django has to be set up first.
from explorer.access.sockets import SocketGuard, refuse_socket  # noqa: E402
from explorer.runs.routing import websocket_urlpatterns  # noqa: E402

_no_route: Any = refuse_socket
_sockets = URLRouter([*websocket_urlpatterns, re_path("", _no_route)])
application = ProtocolTypeRouter({"http": _http, "websocket": SocketGuard(_sockets)})

"""The ASGI application: Django for HTTP, Channels for sockets."""

import os
from typing import Any

import django
from channels.routing import ProtocolTypeRouter, URLRouter
from django.urls import re_path

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "explorer.settings")
django.setup(set_prefix=False)

# Consumers import models, so Django has to be set up first.
from explorer.access.sockets import SocketGuard, refuse_socket  # noqa: E402
from explorer.runs.pages.sockets import websocket_urlpatterns  # noqa: E402
from explorer.web.handler import Handler  # noqa: E402

_no_route: Any = refuse_socket
_sockets = URLRouter([*websocket_urlpatterns, re_path("", _no_route)])
application = ProtocolTypeRouter({"http": Handler(), "websocket": SocketGuard(_sockets)})

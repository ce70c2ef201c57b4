from typing import Any

from django.urls import path

from explorer.runs.pages.consumer import RunConsumer

_consumer: Any = RunConsumer.as_asgi()
websocket_urlpatterns = [path("ws/runs/<str:run_id>", _consumer)]

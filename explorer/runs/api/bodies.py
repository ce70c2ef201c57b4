"""Request bodies, checked."""

import codecs
from typing import Any, TypeVar

from django.http import HttpRequest
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from compaction.context.json_text import TooDeep, decode
from explorer.common import limits
from explorer.common.errors import Refusal
from fanout.scheduler import Schedule

_MODEL_SHAPES = 'Give it as "provider/model", or as an object with provider and name'


class Body(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, strict=True)


class ModelBody(Body):
    provider: str
    name: str

    def __str__(self) -> str:
        return f"{self.provider}/{self.name}"


class NewRun(Body):
    answer_model: ModelBody | str | None = None
    fanout_model: ModelBody | str | None = None
    system_prompt: str | None = None
    probes: list[dict[str, Any]] | None = None
    probe_set: str | None = None
    use_tools: bool = True
    thinking: bool = True
    schedule: Schedule = "auto"
    compact_at: int = 0
    compact_with: str = "ledger"


class AutomaticCompaction(Body):
    compact_at: int
    compact_with: str = ""
    """Empty keeps the run's."""


class Ask(Body):
    text: str


class ContinueFrom(Body):
    turn_index: int
    probe_id: str


class Fork(Body):
    turn_index: int


B = TypeVar("B", bound=Body)


def read(request: HttpRequest, shape: type[B]) -> B:
    # A form on another site cannot send this type. Scripts, `curl -d` among them, send any.
    from_browser = "Origin" in request.headers or "Sec-Fetch-Site" in request.headers
    if from_browser and request.body and request.content_type != "application/json":
        raise Refusal("Send the body with Content-Type: application/json.")
    try:
        body = request.body.removeprefix(codecs.BOM_UTF8) or b"{}"
        data = decode(body, depth=limits.JSON_DEPTH, strict=True)
    except TooDeep as error:
        raise Refusal(
            f"The body nests deeper than {limits.JSON_DEPTH} levels. Flatten it."
        ) from error
    except ValueError as error:
        raise Refusal(f"The body is not valid JSON: {error}.") from error
    try:
        return shape.model_validate(data)
    except ValidationError as error:
        problem = error.errors()[0]
        if not problem["loc"]:
            raise Refusal("The body must be a JSON object.") from error
        key = str(problem["loc"][0])
        remedy = _MODEL_SHAPES if key.endswith("Model") else problem["msg"]
        raise Refusal(f"{key}: {remedy}.") from error

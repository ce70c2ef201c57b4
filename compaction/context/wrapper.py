"""The base of a Model that adds something around another one's calls."""

from compaction.context.json_values import Json
from compaction.context.model import Model, ModelRef, Request, Traits
from compaction.context.usage import Rates


class ModelWrapper:
    """Everything but `stream` is the wrapped model's."""

    def __init__(self, model: Model) -> None:
        self._model = model

    @property
    def ref(self) -> ModelRef:
        return self._model.ref

    @property
    def traits(self) -> Traits:
        return self._model.traits

    def body(self, request: Request) -> Json:
        return self._model.body(request)

    async def window(self) -> int | None:
        return await self._model.window()

    def rates(self) -> Rates | None:
        return self._model.rates()

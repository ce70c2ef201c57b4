"""The `openai` provider: Responses where the server has it, and Chat Completions where not."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from compaction.context.model import Event, ModelError, ReasoningDelta, Request, TextDelta
from compaction.context.wrapper import ModelWrapper
from explorer.providers.client.failures import Failure
from explorer.providers.model import HttpModel


class OpenAIModel(ModelWrapper):
    """Whichever protocol answers first is kept until the app restarts."""

    def __init__(self, responses: HttpModel, chat: HttpModel) -> None:
        super().__init__(chat if chat.has_answered and not responses.has_answered else responses)
        self._responses, self._chat = responses, chat

    async def stream(self, request: Request) -> AsyncGenerator[Event, None]:
        if self._responses.has_answered or not self._chat.has_answered:
            began = False
            try:
                async with aclosing(self._responses.stream(request)) as events:
                    async for event in events:
                        began = began or isinstance(event, TextDelta | ReasoningDelta)
                        yield event
            except ModelError as error:
                if began or self._responses.has_answered or not self._may_lack_responses(error):
                    raise
            else:
                return
        async with aclosing(self._chat.stream(request)) as events:
            async for event in events:
                if self._chat.has_answered:
                    self._model = self._chat
                yield event

    def _may_lack_responses(self, error: ModelError) -> bool:
        """Servers refuse an unknown route in every way: a 400, a 403, a 500, even an empty 200."""
        said = error.said.lower() if isinstance(error, Failure) else ""
        if error.kind in ("rate-limit", "credit", "overflow", "unreachable"):
            return False
        if "responses" in said:  # OpenAI itself withholds it from some keys and models.
            return True
        endpoint = self._responses.endpoint
        if endpoint.url == endpoint.provider.base_url or (error.usage and error.usage.prompt):
            return False
        about_key = error.kind == "auth" and "key" in said
        about_model = error.kind == "missing-model" and "model" in said
        return not (about_key or about_model)

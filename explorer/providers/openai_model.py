"""The `openai` provider: Responses where the server has it, and Chat Completions where not."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from compaction.context.json_values import Json
from compaction.context.model import Event, ModelError, ReasoningDelta, Request, TextDelta, Traits
from compaction.context.wrapper import ModelWrapper
from explorer.providers.client.failures import Failure
from explorer.providers.families import is_hosted_by_openai
from explorer.providers.model import HttpModel


class OpenAIModel(ModelWrapper):
    """Whichever protocol answers first is kept until the app restarts."""

    def __init__(self, responses: HttpModel, chat: HttpModel) -> None:
        super().__init__(responses)
        self._responses, self._chat = responses, chat

    def body(self, request: Request) -> Json:
        return (self._chat if self._goes_by_chat(request) else self._responses).body(request)

    async def stream(self, request: Request) -> AsyncGenerator[Event, None]:
        if not self._goes_by_chat(request):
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
                yield event

    @property
    def traits(self) -> Traits:
        return (self._chat if self._settled_on_chat else self._responses).traits

    @property
    def _settled_on_chat(self) -> bool:
        return self._chat.has_answered and not self._responses.has_answered

    def _goes_by_chat(self, request: Request) -> bool:
        # llama-server's Responses route ignores a schema without saying so.
        may_lose_schema = bool(request.schema) and not is_hosted_by_openai(self.ref.name)
        return may_lose_schema or self._settled_on_chat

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

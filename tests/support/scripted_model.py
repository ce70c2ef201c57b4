"""A Model that answers from a script and records what it was sent."""

import inspect

from compaction.context.messages import Message, assistant
from compaction.context.model import ModelRef, Reply, TextDelta, Traits
from compaction.context.sizes import Sizer
from compaction.context.usage import Usage
from compaction.formats.records import to_json


class ScriptedModel:
    """`script` is a reply, a list of replies, or a (possibly async) function of the request.

    A reply is text, a Message, a Reply, or an exception to raise.
    """

    def __init__(self, script="ok", *, name="scripted", traits=None, window=None, rates=None):
        self.ref = ModelRef("test", name)
        self.traits = traits or Traits(server=name)
        self.requests = []
        self._script = script
        self._window = window
        self._rates = rates

    async def stream(self, request):
        self.requests.append(request)
        reply = self._script
        if isinstance(reply, list):
            reply = reply.pop(0)
        elif callable(reply):
            reply = reply(request)
            reply = await reply if inspect.isawaitable(reply) else reply
        if isinstance(reply, Exception):
            raise reply
        if isinstance(reply, str):
            reply = assistant(reply)
        if isinstance(reply, Message):
            prompt, output = Sizer().total(request.messages), Sizer().total([reply])
            reply = Reply(reply, Usage(prompt=prompt, output=output, cost_usd=0.0))
        if reply.message.text:
            yield TextDelta(reply.message.text)
        yield reply

    def body(self, request):
        return {"messages": [to_json(message) for message in request.messages]}

    async def window(self):
        return self._window

    def rates(self):
        return self._rates

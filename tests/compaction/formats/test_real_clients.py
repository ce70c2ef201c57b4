"""The vendors' own packages, on the scripted server and on llama.cpp."""

import pytest

from compaction import ClientModel, CompactionError, Options, compact, compact_sync
from fanout import Probe, run_fanout
from tests.support.fake_provider import Answer
from tests.support.native_lists import LISTS
from tests.support.real_models import llama_server

FORMATS = ["openai-chat", "openai-responses", "anthropic"]
LOG = "step ok\n" * 200 + "port 8443 is in use"
ASK = Probe("port", "Port", question="Which port was in use?")


class Agent:
    """It keeps the SDK's own objects in its list, as the vendors' guides do."""

    def __init__(self, format, url, key="made-up", *, asynchronous=False):
        import anthropic
        import openai

        self.format, self.items = format, []
        if format == "anthropic":
            kind = anthropic.AsyncAnthropic if asynchronous else anthropic.Anthropic
            self.client = kind(base_url=url.removesuffix("/v1"), api_key=key, max_retries=0)
        else:
            kind = openai.AsyncOpenAI if asynchronous else openai.OpenAI
            self.client = kind(base_url=url, api_key=key, max_retries=0)

    def send(self, items, cap=8):
        same = {"model": "scripted", "extra_body": {"temperature": 0}}
        if self.format == "openai-responses":
            return self.client.responses.create(input=items, max_output_tokens=cap, **same)
        api = self.client.messages if self.format == "anthropic" else self.client.chat.completions
        return api.create(messages=items, max_tokens=cap, **same)

    def ask(self, question=None):
        self.items += [{"role": "user", "content": question}] if question else []
        response = self.send(self.items)
        if self.format == "openai-chat":
            self.items.append(message := response.choices[0].message)
            for call in message.tool_calls or ():
                self.items.append({"role": "tool", "tool_call_id": call.id, "content": LOG})
        elif self.format == "openai-responses":
            self.items += response.output
            for call in response.output[1:]:
                kind = "function_call_output"
                self.items.append({"type": kind, "call_id": call.call_id, "output": LOG})
        else:
            self.items.append({"role": "assistant", "content": response.content})
            for call in (block for block in response.content if block.type == "tool_use"):
                result = {"type": "tool_result", "tool_use_id": call.id, "content": LOG}
                self.items.append({"role": "user", "content": [result]})


@pytest.fixture(params=FORMATS)
def agent(request, provider):
    agent = Agent(request.param, provider.url)
    for question in ("Why did it fail?", "And today?"):
        provider.queue(Answer("Looking.", reasoning="Hm.", tool_calls=[("log", {"n": 1})]), "8443.")
        agent.ask(question)
        agent.ask()
    with agent.client:
        yield agent


def sent(provider):
    body = provider.requests[-1]
    return body.get("messages") or body["input"]


def test_what_is_kept_goes_out_exactly_as_it_did_before(agent, provider):
    items = [*agent.items, {"role": "user", "content": "Fix it."}]
    agent.send(items)
    before = sent(provider)

    result = compact_sync(items, "mask-tool-output", options=Options(budget=700, keep_turns=2))
    agent.send(result.native)

    assert result.fates.count("masked") == 1
    same = [old == new for old, new in zip(before, sent(provider), strict=True)]
    assert same == [fate == "kept" for fate in result.fates]


async def test_a_fan_out_through_the_client_shares_its_prefix(agent, provider):
    agent.send(agent.items)
    before = sent(provider)
    baseline = Probe("short", "Short", "baseline", strategy_id="ledger")

    asked, short = await run_fanout(
        agent.items, ClientModel(agent.send, agent.format), [ASK, baseline]
    )

    assert sent(provider)[:-1] == before
    assert (asked.text, asked.cache_state) == ("This is a scripted answer.", "hit")
    assert asked.usage.prompt > asked.usage.cached > 0 < asked.usage.output
    agent.send(short.native)
    assert len(str(sent(provider))) < len(str(before)) / 2
    LISTS[agent.format][1]([{"after": None} | i if "id" in i else i for i in sent(provider)])


async def test_a_summary_that_the_cap_cut_off_is_refused(agent, provider):
    provider.queue(Answer("The user", cut_off=True))
    with pytest.raises(CompactionError, match="cut off"):
        await compact(agent.items, "through-line-warm", model=ClientModel(agent.send, agent.format))


def test_an_async_client_serves_several_blocking_calls(agent, provider):
    model = ClientModel(Agent(agent.format, provider.url, asynchronous=True).send, agent.format)
    for summary in ("First.", "Second."):
        provider.queue(summary)
        assert compact_sync(agent.items, "through-line-warm", model=model).text == summary


@pytest.fixture(scope="module")
def llama():
    with llama_server() as env:
        yield env["LLAMACPP_BASE_URL"], env["LLAMA_API_KEY"]


@pytest.mark.model
async def test_llama_cpp_takes_the_result_and_serves_a_probe_from_its_cache(agent, llama):
    real = Agent(agent.format, *llama)
    items = [*agent.items, {"role": "user", "content": "Fix it."}]
    with real.client:
        real.items = (await compact(items, "ledger", options=Options(1, budget=250))).native
        real.ask()
        model = ClientModel(lambda messages, cap: real.send(messages), agent.format)
        [asked] = await run_fanout(real.items, model, [ASK])

    assert asked.error is None and asked.text
    assert asked.usage.cached > asked.usage.prompt / 2

"""What the providers' client costs: one turn's seven calls, alone and fifty at once."""

import asyncio
import multiprocessing
import os
import statistics
import time

from compaction.context.messages import assistant, user
from compaction.context.model import Request, complete
from explorer.providers import open_model, shutdown
from tests.support.fake_provider import FakeProvider, last_text
from tests.support.isolation import isolate_providers

HISTORY = (user("A question. " * 20), assistant("An answer. " * 100)) * 10


def serve(pipe):
    """In its own process, so that the CPU time measured is the client's alone."""

    def script(body):
        return "word " * 500 if last_text(body) == "Go on." else "A short note."

    with FakeProvider(script, record=False) as provider:
        pipe.send(provider.env)
        pipe.recv()


async def turn(name):
    model, asked = open_model(name), (*HISTORY, user("Go on."))
    answer = await complete(model, Request(asked))
    probe = Request((*asked, answer.message, user("A note?")), max_tokens=50)
    await asyncio.gather(*(complete(model, probe) for _ in range(6)))


async def measure(name, at_once, rounds):
    samples = []
    for _ in range(rounds + 1):
        wall, cpu = time.perf_counter(), time.process_time()
        await asyncio.gather(*(turn(name) for _ in range(at_once)))
        samples.append((time.perf_counter() - wall, time.process_time() - cpu))
    return [statistics.median(column) * 1000 / at_once for column in zip(*samples[1:], strict=True)]


async def report():
    print("| Provider | One turn, ms | Its CPU, ms | CPU a turn with 50 at once, ms |")
    print("|---|---|---|---|")
    for provider in ("vllm", "ollama", "anthropic", "google"):
        wall, cpu = await measure(f"{provider}/scripted", 1, 20)
        _, crowded = await measure(f"{provider}/scripted", 50, 2)
        print(f"| {provider} | {wall:.0f} | {cpu:.0f} | {crowded:.0f} |")
    await shutdown()


def main():
    isolate_providers()
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(theirs,), daemon=True).start()
    os.environ.update(ours.recv(), ANTHROPIC_API_KEY="scripted", GOOGLE_API_KEY="scripted")
    asyncio.run(report())


if __name__ == "__main__":
    main()

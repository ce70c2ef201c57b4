"""What a fan-out costs on a real four-slot llama.cpp, against the original's way."""

import argparse
import asyncio
import os

from explorer import providers
from explorer.runs.bench.ways import WAYS, measure, warm_up
from tests.support.real_models import SMALL_REPO, llama_server


async def measure_ways(ways, tokens):
    model = providers.open_model("llamacpp/smol")
    sizer = await warm_up(model, lambda step: None)
    measured = {}
    for way in ways:
        measured[way.id] = each = await measure(way, model, tokens, sizer, lambda step: None)
        probes = each.probes
        print(
            f"{way.id:9} context {each.answer.prompt}, evaluated {probes.evaluated} "
            f"({each.contexts_evaluated} contexts), wrote {probes.output}, "
            f"wall {each.wall_ms / 1000:.1f} s, prompt times {probes.prompt_ms / 1000:.1f} s, "
            f"next first token {each.next_first_token_ms} ms",
            *each.errors,
            sep="\n  ",
            flush=True,
        )
    await providers.shutdown()
    return measured


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=1400)
    parser.add_argument("--repo", default=SMALL_REPO)
    parser.add_argument("--way", action="append", choices=[way.id for way in WAYS])
    options = parser.parse_args()
    ways = [way for way in WAYS if not options.way or way.id in options.way]
    with llama_server(options.repo, slots=4, window=options.tokens + 1600) as env:
        os.environ.update(env)
        measured = asyncio.run(measure_ways(ways, options.tokens))

    checks = [
        (f"{name} set, contexts evaluated", measured[name].contexts_evaluated, target)
        for name, target in (("warm", 0.25), ("standard", 1.3))
        if name in measured
    ]
    if "warm" in measured and "original" in measured:
        share = measured["warm"].wall_ms / measured["original"].wall_ms
        checks.append(("warm set, wall time against the original's way", share, 0.1))
    for what, figure, target in checks:
        print(f"{what}: {figure:.2f} (target {target}: {'met' if figure <= target else 'MISSED'})")


if __name__ == "__main__":
    main()

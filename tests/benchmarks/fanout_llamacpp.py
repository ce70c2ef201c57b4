"""What a fan-out costs on a real four-slot llama.cpp, against the original's way."""

import argparse
import asyncio
import os
from collections import defaultdict
from statistics import median

from explorer import providers
from explorer.runs.report.bench.ways import WAYS, measure, warm_up
from tests.support.real_models import SMALL_REPO, llama_server

FIGURES = {
    "Tokens evaluated": lambda each: each.probes.evaluated,
    "Contexts evaluated": lambda each: each.contexts_evaluated,
    "Tokens written": lambda each: each.probes.output,
    "Wall time, s": lambda each: each.wall_ms / 1000,
    "Next first token, ms": lambda each: each.next_first_token_ms,
}


async def measure_ways(ways, tokens, rounds):
    """Each way's median figures. What a model chooses to write varies much between rounds."""
    model = providers.open_model("llamacpp/smol")
    sizer = await warm_up(model, lambda step: None)
    measured = defaultdict(list)
    for way in ways * rounds:
        measured[way.id].append(each := await measure(way, model, tokens, sizer, lambda step: None))
        print(f"{way.id}: {each.wall_ms / 1000:.1f} s", *each.errors, sep="\n  ", flush=True)
    await providers.shutdown()
    return {
        way: {name: median(map(figure, results)) for name, figure in FIGURES.items()}
        for way, results in measured.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=1400)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--repo", default=SMALL_REPO)
    parser.add_argument("--way", action="append", choices=[way.id for way in WAYS])
    options = parser.parse_args()
    ways = [way for way in WAYS if not options.way or way.id in options.way]
    with llama_server(options.repo, slots=4, window=options.tokens + 1600) as env:
        os.environ.update(env)
        measured = asyncio.run(measure_ways(ways, options.tokens, options.rounds))

    print("| Way |", *(f"{name} |" for name in FIGURES))
    for way, figures in measured.items():
        print(f"| {way} |", *(f"{figure:,.5g} |" for figure in figures.values()))
    checks = [
        (f"{name} set, contexts evaluated", measured[name]["Contexts evaluated"], target)
        for name, target in (("warm", 0.25), ("standard", 1.3))
        if name in measured
    ]
    if "warm" in measured and "original" in measured:
        share = measured["warm"]["Wall time, s"] / measured["original"]["Wall time, s"]
        checks.append(("warm set, wall time against the original's way", share, 0.1))
    for what, figure, target in checks:
        print(f"{what}: {figure:.2f} (target {target}: {'met' if figure <= target else 'MISSED'})")


if __name__ == "__main__":
    main()

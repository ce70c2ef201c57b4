"""100 rounds of `kill -9`, with everything checked after each."""

import tempfile
from collections import Counter

from tests.support.isolation import isolate_providers
from tests.support.kills import KINDS, ordeal


def main():
    isolate_providers()
    with tempfile.TemporaryDirectory() as home, ordeal(home, seed=2) as trial:
        for kind in KINDS * 20:
            trial.round(kind)
        turns = trial.run.get()["turns"]
    statuses = Counter(turn["status"] for turn in turns)
    print(f"{trial.rounds} rounds, nothing lost. Turns: {dict(statuses)}")
    print(f"{sum('skipped' in turn for turn in turns)} fan-outs were cut short")


if __name__ == "__main__":
    main()

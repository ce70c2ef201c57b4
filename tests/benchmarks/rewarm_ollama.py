"""How fast a real Ollama reads the next answer's prompt once the app has finished a fan-out."""

import argparse
import tempfile
import time

from explorer.runs.report.bench import material
from fanout import DEFAULT_PROBES, WARM_PROBES
from tests.support.real_models import OLLAMA_MODEL, ollama_server
from tests.support.runs import ApiRun
from tests.support.server import Server

SETS = {"standard": DEFAULT_PROBES, "warm": WARM_PROBES}
TARGET = 0.2


def measure(server, probes, tokens, pause):
    """The first turn, whose prompt nothing has cached, and the one after it."""
    run = ApiRun(
        server,
        systemPrompt=material.instructions().text,
        probes=[probe.to_json() for probe in probes],
        useTools=False,
    )
    run.ask(material.log_and_question(tokens))
    time.sleep(pause)
    run.ask_until(material.FOLLOW_UP, "answer")
    run.post("stop")
    return run.settled()["turns"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=650)
    parser.add_argument("--pause", type=float, default=5, help="idle seconds between the turns")
    parser.add_argument("--set", action="append", choices=SETS)
    parser.add_argument("--threads", type=int, help="1 gives steadier times on a busy machine")
    options = parser.parse_args()
    with ollama_server(threads=options.threads) as env, tempfile.TemporaryDirectory() as home:
        settings = env | {"CONTEXT_EXPLORER_MODEL": OLLAMA_MODEL}
        with Server(home, settings) as server:
            server.client.timeout = 600
            for name in options.set or SETS:
                cold, following = measure(server, SETS[name], options.tokens, options.pause)
                share = following["answerPromptMs"] / cold["answerPromptMs"]
                rewarm_ms = sum(each.get("latencyMs", 0) for each in cold.get("overheads", ()))
                print(
                    f"{name:9} cold: {cold['answerPromptTokens']} tokens in "
                    f"{cold['answerPromptMs']:.0f} ms; re-warm {rewarm_ms} ms; next: "
                    f"{following['answerPromptTokens']} tokens in "
                    f"{following['answerPromptMs']:.0f} ms; {share:.3f} of cold "
                    f"(target {TARGET}: {'met' if share <= TARGET else 'MISSED'})",
                    flush=True,
                )


if __name__ == "__main__":
    main()

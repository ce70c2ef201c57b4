"""`kill -9` at random moments, and what must be true afterwards."""

import json
import random
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

import httpx

from tests.support.fake_provider import Answer, FakeProvider
from tests.support.runs import ApiRun
from tests.support.server import Server

SESSIONS = 40


class Ordeal:
    """One run, and all that its user has been shown."""

    def __init__(self, server, seed):
        self.server = server
        self.random = random.Random(seed)
        self.run = ApiRun(server)
        self.questions, self.answers, self.results = {}, {}, {}
        self.switches = 0
        self.rounds = 0
        self.run.ask("The first question")

    def round(self, kind):
        self.rounds += 1
        getattr(self, f"_kill_{kind}")()
        self.check()

    def check(self):
        run = self.run.get()
        turns = run["turns"]
        assert not [turn for turn in turns if turn["status"] in ("answering", "probing")]
        assert {index: turns[index]["userText"] for index in self.questions} == self.questions
        assert {index: turns[index]["assistantText"] for index in self.answers} == self.answers
        stored = {(t["index"], r["probeId"]): r["text"] for t in turns for r in t["fanout"]}
        assert self.results.items() <= stored.items()

        folder = self.server.data_dir / self.run.id
        lines = {path.name: _records(path) for path in folder.glob("*.jsonl")}
        logged = [(line["index"], line["status"]) for line in lines["fanout.jsonl"]]
        assert logged == [(turn["index"], turn["status"]) for turn in turns]
        segments = [records for name, records in lines.items() if name.startswith("transcript")]
        assert len(segments) > self.switches
        said = [
            record.get("message", {}).get("content") for records in segments for record in records
        ]
        assert all(turn["userText"] in said for turn in turns if turn["status"] == "complete")
        assert (
            self.run.ask(f"Still there after round {self.rounds}?")[-1]["type"] == "turn-complete"
        )

    def _kill_answer(self):
        self._kill_server_during(self._ask, after="answer-start", within=0.1)

    def _kill_fanout(self):
        self._kill_server_during(self._ask, after="answer", within=0.15)

    def _kill_continue(self):
        self._kill_server_during(self._continue, after="continuing", within=0.06)

    def _kill_export(self):
        self._kill_command("export", self.run.id, self.server.home / "exported")
        self._kill_server_during(self._download, after="downloading", within=0.03)

    def _kill_sync(self):
        folder = self.server.home / ".claude" / "projects" / "-app"
        folder.mkdir(parents=True, exist_ok=True)
        for number in range(SESSIONS):
            prompt = {"role": "user", "content": f"round {self.rounds} " + "words " * 2000}
            line = {"type": "user", "uuid": f"{self.rounds}-{number}", "message": prompt}
            (folder / f"{self.rounds}-{number}.jsonl").write_text(json.dumps(line))
        self._kill_command("sessions", "sync")
        listed = json.loads(self.server.run("sessions", "list", "--all", "--json").stdout)
        found = [session["beatCount"] for session in listed if session["source"] == "claude-code"]
        assert found == [1] * len(list(folder.iterdir()))

    def _kill_server_during(self, action, *, after, within):
        reached = threading.Event()

        def act():
            with suppress(httpx.TransportError):
                action(lambda moment: moment == after and reached.set())

        (user := threading.Thread(target=act)).start()
        assert reached.wait(30)
        time.sleep(self.random.uniform(0, within))
        self.server.kill()
        user.join()
        self.server.start()

    def _kill_command(self, *arguments):
        """Most of a command's life is start-up, so it dies in the last part of its usual time."""
        began = time.monotonic()
        assert self.server.run(*arguments[:1], "--help").returncode == 0
        with suppress(subprocess.TimeoutExpired):
            lifetime = (time.monotonic() - began) * self.random.uniform(0.8, 1.5)
            self.server.run(*arguments, timeout=lifetime)

    def _ask(self, reach):
        question = f"Question of round {self.rounds}"
        for event in self.run.events(question):
            if event["type"] == "answer-start":
                index = event["turnIndex"]
                self.questions[index] = question
            elif event["type"] == "answer":
                self.answers[index] = event["text"]
            elif event["type"] == "probe":
                self.results[index, event["result"]["probeId"]] = event["result"]["text"]
            reach(event["type"])

    def _continue(self, reach):
        index = len(self.run.get()["turns"]) - 1
        reach("continuing")
        assert self.run.post("continue-from", turnIndex=index, probeId="truncate").is_success
        self.switches += 1

    def _download(self, reach):
        reach("downloading")
        self.server.client.get(f"/runs/{self.run.id}/export.zip").raise_for_status()


KINDS = ("answer", "fanout", "continue", "export", "sync")


@contextmanager
def ordeal(home, seed):
    pauses = random.Random(seed)

    def script(body):
        return Answer("An answer of a few words.", delay=pauses.uniform(0.002, 0.02))

    with FakeProvider(script, record=False) as provider, Server(home, provider.env) as server:
        yield Ordeal(server, seed)


def _records(path):
    return [json.loads(line) for line in path.read_bytes().split(b"\n") if line]

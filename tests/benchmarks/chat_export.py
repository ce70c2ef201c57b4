"""Time and peak memory to store a large ChatGPT export, in the terminal and by upload.

python -m tests.benchmarks.chat_export [MEGABYTES]
"""

import json
import random
import re
import sys
import tempfile
import threading
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.support.exports import chatgpt
from tests.support.server import Server


def write_export(path, size):
    """On one line, as ChatGPT writes it, and with about as much bookkeeping to a message."""
    chance = random.Random(0)
    words = [f"{chance.getrandbits(24):x}" for _ in range(5000)] + ["café", "😀"]
    texts = [" ".join(chance.choices(words, k=chance.randint(10, 500))) for _ in range(2000)]
    with path.open("w") as file:
        number = 0
        while file.tell() < size:
            chat = chatgpt(str(uuid.UUID(int=number)), *chance.choices(texts, k=30))
            for node in list(chat["mapping"].values())[1:]:
                node["message"]["metadata"] = {f"field_{n}": "x" * 24 for n in range(20)}
            file.write(("," if number else "[") + json.dumps(chat))
            number += 1
        file.write("]")
    return number


@contextmanager
def measured(name):
    """Of the processes that this one starts."""
    done, largest, together = threading.Event(), [0], [0]

    def watch():
        while not done.wait(0.1):
            with suppress(psutil.Error):
                sizes = [p.memory_info().rss for p in psutil.Process().children(recursive=True)]
                largest.append(max(sizes, default=0))
                together.append(sum(sizes))

    threading.Thread(target=watch, daemon=True).start()
    began = time.perf_counter()
    yield
    done.set()
    memory = " | ".join(f"{max(sizes) / 1e6:.0f} MB" for sizes in (largest, together))
    print(f"| {name} | {time.perf_counter() - began:.0f} s | {memory} |", flush=True)


def upload(server, path):
    server.client.get("/explorations/")
    token = next(value for name, value in server.client.cookies.items() if "csrf" in name)
    options = {"headers": {"X-CSRFToken": token}, "timeout": 600}
    with path.open("rb") as file:
        page = server.client.post("/explorations/upload", files={"files": file}, **options).text
    while poll := re.search(r'hx-post="([^"]+)"', page):
        time.sleep(1)
        page = server.client.post(poll[1], **options).text
    return page


def main():
    megabytes = int(sys.argv[1]) if len(sys.argv) > 1 else 500
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "conversations.json")
        number = write_export(path, megabytes * 10**6)
        print(f"{megabytes} MB, {number:,} conversations\n")
        print("| Way in | Time | Largest process | All processes |\n|---|---|---|---|")
        with Server(Path(folder, "page")) as server, measured("Upload"):
            assert f"Added {number:,} sessions" in upload(server, path)
        with measured("`sessions add`"):
            ran = Server(Path(folder, "terminal")).run("sessions", "add", path, timeout=1800)
            assert f"{number:,} sessions stored" in ran.stdout, ran.stderr


if __name__ == "__main__":
    main()

"""A 1,000-turn run: how fast it opens, and how its database and files grow."""

import sqlite3
import statistics
import time
from contextlib import closing
from itertools import islice

from playwright.sync_api import sync_playwright

from tests.benchmarks.rig import instant_app, resident_mb, streaming
from tests.support.browser import launch
from tests.support.runs import ApiRun, wait_until


def database_mb(server):
    with closing(sqlite3.connect(next(server.data_dir.glob("*.sqlite3")))) as database:
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return database.execute(query).fetchone()[0] / 1e6


def main():
    with instant_app() as server:
        run, empty = ApiRun(server), database_mb(server)
        for turn in range(1, 1001):
            events = run.events(streaming(60))
            # Hanging up spares the whole run that the last event carries.
            assert len(list(islice((e for e in events if e["type"] == "probe"), 6))) == 6
            events.close()
            if turn % 250 == 0:
                wait_until(run.settled)
                files = sum(path.stat().st_size for path in (server.data_dir / run.id).iterdir())
                grown = database_mb(server) - empty
                print(f"Turn {turn}: database +{grown:.2f} MB, files {files / 1e6:.2f} MB")
        print(f"The server holds {resident_mb(server):.0f} MB")
        server.restart()
        with sync_playwright() as playwright:
            page, served, loaded = launch(playwright).new_page(), [], []
            page.goto(server.url)
            for _ in range(7):
                began = time.perf_counter()
                assert "Turn 1000" in server.client.get(run.url).text
                served.append((time.perf_counter() - began) * 1000)
                page.goto(run.url)
                loaded.append(
                    page.evaluate("performance.getEntriesByType('navigation')[0].loadEventStart")
                )
        print(f"Served in {statistics.median(served):.0f} ms ({served[0]:.0f} ms after a restart)")
        print(f"Loaded in Chromium in {statistics.median(loaded):.0f} ms (target 300)")


if __name__ == "__main__":
    main()

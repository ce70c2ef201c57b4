"""One event loop for a whole command, which stays free to prompt and to query between steps."""

import asyncio
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.management import CommandError

from compaction import ModelError
from explorer import providers
from explorer.common.errors import Refusal
from explorer.console.output import inert


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model", metavar="PROVIDER/MODEL", help="by default, the model that a new run starts with"
    )


@contextmanager
def model_loop() -> Iterator[asyncio.Runner]:
    with asyncio.Runner() as loop:
        try:
            yield loop
        except (ModelError, Refusal) as error:
            raise CommandError(inert(str(error))) from error
        finally:
            loop.run(providers.shutdown())

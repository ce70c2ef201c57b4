"""The same commands under `manage.py`."""

from argparse import ArgumentParser, Namespace

from explorer.console import command
from explorer.console.output import Output
from explorer.management import agents


class AgentCommand(command.Command):
    name: str
    json_help = ""

    def __init_subclass__(cls) -> None:
        cls.help = agents.help_of(cls.name)

    def add_options(self, parser: ArgumentParser) -> None:
        agents.add_options(self.name, parser)

    def run(self, options: Namespace, out: Output) -> None:
        if text := agents.run(self.name, options):
            out.document(text)

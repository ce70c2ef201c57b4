"""What programs are written against: Python names, command-line flags and routes, one a line.

`python -m tests.support.surface` prints it. At a release, save that in `fixtures/surface.txt`.
"""

import argparse
import inspect
import os
import re
from importlib import import_module

import django
from django.core import management
from django.urls import URLResolver, get_resolver

PACKAGES = ["compaction", "fanout", "explorer.providers", "explorer.tools", "explorer.explorations"]


def surface():
    return sorted({*python_names(), *flags(), *routes(get_resolver().url_patterns)})


def python_names():
    for package in PACKAGES:
        module = import_module(package)
        for name in module.__all__:
            yield from described(f"{package}.{name}", getattr(module, name))


def described(name, value):
    yield name
    if inspect.isfunction(value) or inspect.ismethod(value):
        yield from parameters(name, value)
    elif inspect.isclass(value):
        if inspect.isfunction(value.__init__) and not getattr(value, "_is_protocol", False):
            yield from parameters(name, value.__init__)
        for member in {*dir(value), *getattr(value, "__annotations__", ())} - {*dir(Exception)}:
            if not member.startswith("_"):
                yield from described(f"{name}.{member}", getattr(value, member, None))


def parameters(name, function):
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        by_position = parameter.kind is parameter.POSITIONAL_OR_KEYWORD
        if parameter.name != "self":
            yield f"{name}({parameter.name})"
            if by_position:
                yield f"{name}({parameter.name}) at {position}"


def flags():
    djangos = management.BaseCommand().create_parser("", "")._option_string_actions
    for name, app in management.get_commands().items():
        if app.startswith("explorer") and name not in ("migrate", "runserver"):
            parser = management.load_command_class(app, name).create_parser("", name)
            yield from flags_of(f"context-explorer {name}", parser, djangos)


def flags_of(command, parser, inherited):
    yield command
    for action in parser._actions:
        yield from (f"{command} {flag}" for flag in action.option_strings if flag not in inherited)
        if isinstance(action, argparse._SubParsersAction):
            for name, subparser in action.choices.items():
                yield from flags_of(f"{command} {name}", subparser, inherited)


def routes(patterns, prefix="/"):
    for each in patterns:
        address = prefix + re.sub(r"<(\w+:)?\w+>", "*", str(each.pattern))
        if not isinstance(each, URLResolver):
            yield address
        elif each.app_name != "admin":
            yield from routes(each.url_patterns, address)


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tests.settings")
    django.setup()
    print(*surface(), sep="\n")

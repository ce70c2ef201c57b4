import json
from argparse import ArgumentParser, Namespace

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError

from explorer.access import accounts
from explorer.common.errors import Refusal
from explorer.console import command
from explorer.console.output import Output


class Command(command.Command):
    help = "Add an account for --login, or reset one. Prints its password and API token."
    json_help = "print JSON"

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the username")
        action = parser.add_mutually_exclusive_group()
        action.add_argument("--reset", action="store_true", help="replace its password and token")
        action.add_argument("--token", action="store_true", help="print its current API token")

    def run(self, options: Namespace, out: Output) -> None:
        user = _account(options.name, existing=options.reset or options.token)
        if options.token:
            text = accounts.token_for(user)
            credentials = {"username": user.username, "token": text}
        else:
            credentials = accounts.issue_credentials(user)
            text = accounts.describe(credentials)
        out.document(json.dumps(credentials) if options.json else text)


def _account(name: str, existing: bool) -> User:
    user = User(username=User.normalize_username(name), is_staff=True)
    try:
        user.clean_fields(exclude=["password"])
    except ValidationError as error:
        raise Refusal(" ".join(error.messages)) from error
    if user.username == accounts.LOCAL_ACCOUNT:
        raise Refusal(f"The name {name!r} is kept for use without a login. Pick another.")
    saved = User.objects.filter(username=user.username).first()
    if existing and not saved:
        raise Refusal(f"There is no account {name!r}. Leave the option out to add it.")
    if saved and not existing:
        raise Refusal(f"{name!r} exists. --reset replaces its password and token.")
    return saved or user

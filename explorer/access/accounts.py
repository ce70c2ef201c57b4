"""Accounts, their passwords and their API tokens."""

import re
import secrets
import sys
from functools import partial
from typing import Any

from django.conf import settings
from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import Permission, User
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.crypto import constant_time_compare, salted_hmac

from explorer.common.atomic import write_atomically
from explorer.common.terminal import say

LOCAL_ACCOUNT = "local"
FIRST_ACCOUNT = "admin"


class Backend(ModelBackend):
    def authenticate(
        self,
        request: HttpRequest | None,
        username: str | None = None,
        password: str | None = None,
        **others: Any,
    ) -> User | None:
        from explorer.access.attempts import attempt  # Late: most starts never need its library.

        check = partial(super().authenticate, request, username, password, **others)
        return attempt(request, username or "", check) if request else check()

    def user_can_authenticate(self, user: object) -> bool:
        if not isinstance(user, User):
            return False
        # A session from before --login was given out without a password.
        return user.is_active and not (settings.LOGIN_REQUIRED and user.username == LOCAL_ACCOUNT)

    def _get_user_permissions(self, user_obj: User) -> QuerySet[Permission]:
        """Staff's permissions: in the admin they may do what everyone may do on the pages."""
        granted = Permission.objects.filter(user=user_obj)
        if not user_obj.is_staff:
            return granted
        return granted | Permission.objects.filter(content_type__app_label="runs")


def local_account() -> User:
    """The account that the Admin link signs in while there is no login."""
    rights = {"is_staff": True, "is_active": True, "is_superuser": False}
    user, _ = User.objects.update_or_create(
        username=LOCAL_ACCOUNT,
        defaults=rights,
        create_defaults={**rights, "password": make_password(None)},
    )
    return user


def token_for(user: User) -> str:
    """The account's API token. It is derived, not stored, so a new password revokes it."""
    proof = salted_hmac("api-token", f"{user.pk}:{user.password}", algorithm="sha256")
    return f"ce_{user.pk}_{proof.hexdigest()}"


def bearer(authorization: str) -> User | None:
    """The account whose token is in an Authorization header."""
    found = re.fullmatch(r"(?i:bearer) +(ce_([0-9]{1,15})_[0-9a-f]+)", authorization.strip())
    user = User.objects.filter(pk=found[2]).first() if found else None
    if found and user and constant_time_compare(found[1], token_for(user)):
        return user if Backend().user_can_authenticate(user) else None
    return None


def issue_credentials(user: User) -> dict[str, str]:
    """Save the account with a new password, and with that a new token."""
    password = secrets.token_urlsafe(15)
    user.set_password(password)
    user.save()
    return {"username": user.username, "password": password, "token": token_for(user)}


def describe(credentials: dict[str, str]) -> str:
    return "".join(f"{name.capitalize():<10}{value}\n" for name, value in credentials.items())


def ensure_first_account() -> None:
    """Make an account if nobody could sign in, and hand over its password."""
    if User.objects.exclude(username=LOCAL_ACCOUNT).exists():
        say("A login is required. `context-explorer account NAME` adds an account.")
        return
    first = User(username=FIRST_ACCOUNT, is_staff=True, is_superuser=True)
    text = describe(issue_credentials(first))
    if sys.stdout.isatty():
        say(f"A login is required. This password is shown only once:\n\n{text}")
        return
    # Output that is not a terminal ends up in a log.
    path = settings.DATA_DIR / "first-login.txt"
    write_atomically(path, text.encode(), private=True)
    say(f"A login is required. Read the password and API token in {path}, then delete it.")

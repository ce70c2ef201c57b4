"""The limit on wrong passwords, for every form that signs in. A restart forgets the counts."""

import logging
import threading
from collections.abc import Callable

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from limits import RateLimitItemPerHour, RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from explorer.access import policy

PER_ADDRESS = RateLimitItemPerMinute(10, 15)
PER_NAME = RateLimitItemPerHour(50)
"""More than one address is allowed in that time, so no one address can shut an account out."""

logger = logging.getLogger(__name__)
failures = MovingWindowRateLimiter(MemoryStorage())
_one_at_a_time = threading.Lock()  # Or guesses sent together would all pass before one counted.


def attempt(request: HttpRequest, name: str, check: Callable[[], User | None]) -> User | None:
    """The result of `check`, which is not called after too many failures."""
    address = _address(request)
    counts = ((PER_ADDRESS, address), (PER_NAME, name))
    with _one_at_a_time:
        if spent := [limit for limit, key in counts if not failures.test(limit, key)]:
            logger.warning("Refused a sign-in from %s: too many wrong passwords.", address)
            minutes = max(limit.get_expiry() for limit in spent) // 60
            message = f"Too many wrong passwords. Try again in {minutes} minutes."
            raise ValidationError(message, code="too_many")
        if user := check():
            return user
        for limit, key in counts:
            failures.hit(limit, key)
    # An unknown name is left out, since it may be a password typed into the wrong field.
    account = name if User.objects.filter(username=name).exists() else "an unknown account"
    logger.warning("Wrong password for %s from %s.", account, address)
    return None


def _address(request: HttpRequest) -> str:
    """Behind our proxy, the address that it appended. Those before it are the client's own word."""
    peer: str = request.META.get("REMOTE_ADDR", "")
    if settings.PUBLIC_URL and not policy.is_remote(peer):
        return request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()[:64] or peer
    return peer

"""Refusals. Each text names the cause and the remedy; pages and the API show it as it is."""


class Refusal(Exception):
    status = 400


class NotFound(Refusal):
    status = 404


class Busy(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class Overloaded(Refusal):
    status = 429

"""`icontains` for every alphabet. SQLite's LIKE knows the case of ASCII letters only."""

import re
from typing import Any

from django.db.models import Field, lookups
from django.db.models.fields.json import KeyTransform, KeyTransformIContains


class IContains(lookups.IContains):
    def as_sqlite(self, compiler: Any, connection: Any) -> Any:
        if not isinstance(self.rhs, str) or self.rhs.isascii():
            return self.as_sql(compiler, connection)
        return compiler.compile(lookups.IRegex(self.lhs, re.escape(self.rhs)))


class KeyIContains(KeyTransformIContains):
    """The same for the text under a key of a JSON field."""

    as_sqlite = IContains.as_sqlite


def register() -> None:
    Field.register_lookup(IContains)
    KeyTransform.register_lookup(KeyIContains)

"""The base classes and fields of every page's forms. All fields are optional."""

import re
from collections.abc import Mapping
from typing import Any

from django import forms

from explorer.common.errors import Invalid


class Form(forms.Form):
    @classmethod
    def read(cls, data: Mapping[str, Any]) -> dict[str, Any]:
        return cls(data).checked()

    def checked(self) -> dict[str, Any]:
        """The cleaned values. The first fault is raised as `Invalid`."""
        for faults in self.errors.values():
            raise Invalid(faults[0])
        return self.cleaned_data


class Address(Form):
    """A query string. A value that makes no sense there is passed over, not refused."""

    def checked(self) -> dict[str, Any]:
        self.full_clean()
        return {name: field.initial for name, field in self.fields.items()} | self.cleaned_data


class Text(forms.Field):
    """Text with plain line ends, or `absent` if the field was not sent."""

    def __init__(self, absent: str | None = "", *, strip: bool = True, label: str = "") -> None:
        super().__init__(required=False, initial=absent, label=label)
        self.strip = strip

    def to_python(self, value: str | None) -> Any:
        if value is None:
            return self.initial
        return (value.strip() if self.strip else value).replace("\r\n", "\n")

    def prepare_value(self, value: object) -> object:
        return value or ""


class Words(Text):
    """What is typed into a search box, cut to a length that a query can take."""

    def to_python(self, value: str | None) -> str:
        return (value or "").replace("\0", " ").strip()[:2000]


class Whole(Text):
    """A number as people type it, with or without separators; `None` if it is empty."""

    def __init__(self, label: str = "") -> None:
        super().__init__(None, label=label)

    def to_python(self, value: str | None) -> int | None:
        if not (typed := super().to_python(value)):
            return None
        if not re.fullmatch(r"[0-9]{1,9}|[0-9]{1,3}([, _][0-9]{3}){1,2}", typed):
            raise forms.ValidationError(f"{self.label} must be a whole number, not “{typed[:40]}”.")
        return int(re.sub(r"\D", "", typed))


class Keys(Text):
    """Primary keys joined by dashes. Anything else among them is passed over."""

    def to_python(self, value: str | None) -> list[int]:
        parts = (value or "").split("-")[:2000]
        return [int(part) for part in parts if re.fullmatch("[0-9]{1,9}", part)]


class Texts(forms.Field):
    """Every value that was sent under the field's name."""

    widget = forms.MultipleHiddenInput

    def __init__(self) -> None:
        super().__init__(required=False)


class _Presence(forms.CheckboxInput):
    def value_from_datadict(self, data: Mapping[str, Any], files: object, name: str) -> bool:
        return name in data


class Flag(forms.BooleanField):
    """True if the field was sent at all, as a ticked box, a pressed button or a bare `?name`."""

    def __init__(self, *, initial: bool = False) -> None:
        super().__init__(required=False, initial=initial, widget=_Presence)


class Place(Address):
    """Where a long page opens, what is sought in it, and where a list goes on."""

    q = Words()
    turn = Whole()
    beat = Whole()
    at = Whole()
    before = Whole()
    seen = Keys()


Place.base_fields["from"] = Whole()

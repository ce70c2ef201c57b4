import pytest
from django.http import QueryDict

from explorer.common.errors import Invalid
from explorer.web.forms import Flag, Form, Place, Text, Texts, Whole


class Sample(Form):
    note = Text(None)
    size = Whole("The size")
    ticked = Flag()
    picks = Texts()


def test_what_was_not_sent_differs_from_what_was_sent_empty():
    absent = {"note": None, "size": None, "ticked": False, "picks": []}
    assert Sample.read(QueryDict()) == absent
    assert Sample.read(QueryDict("note&size&ticked")) == absent | {"note": "", "ticked": True}


def test_values_are_read_as_people_type_them():
    form = Sample.read(QueryDict("note=+a%0D%0Ab%00+&size=+1,200,000&picks=x&picks=y"))
    assert (form["note"], form["size"], form["picks"]) == ("a\nb\0", 1_200_000, ["x", "y"])


@pytest.mark.parametrize("typed", ["1.5", "1,5", "-1", "1e3", "²", "9" * 10])
def test_a_form_refuses_a_bad_number_and_an_address_passes_over_it(typed):
    with pytest.raises(Invalid, match="The size must be a whole number"):
        Sample.read({"size": typed})
    place = Place.read({"turn": typed, "from": "40", "seen": "3-x-4"})
    assert (place["turn"], place["from"], place["seen"]) == (None, 40, [3, 4])

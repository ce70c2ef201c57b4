"""Manifests as people write them by hand."""

import json

import pytest
from django.utils.http import urlencode

from explorer.explorations.catalog import gather
from explorer.explorations.saved.membership import save_in
from explorer.explorations.sync.syncer import sync
from tests.support.transcripts import ClaudeLog

pytestmark = pytest.mark.django_db

CART, LOGIN = "claude-code:abcd1111-cart", "claude-code:abcd2222-login"


class Manifest:
    def __init__(self, client, project):
        self.client, self.project = client, project.resolve()
        self.path = self.project / ".umwelten/explorations/work.json"
        self.path.parent.mkdir(parents=True)
        self.address = urlencode({"in": self.project, "saved": self.path.name})

    def write(self, *members):
        self.path.write_text(json.dumps({"members": members}))

    @property
    def members(self):
        return json.loads(self.path.read_text())["members"]

    def get(self, page, more=""):
        headers = {"Host": "localhost", "Accept": "text/html"}
        return self.client.get(f"/explorations/{page}?{self.address}&{more}", headers=headers)

    def change(self, **form):
        address = f"/explorations/exploration/change?{self.address}"
        assert self.client.post(address, form, headers={"Host": "localhost"}).status_code == 200


@pytest.fixture
def manifest(client, tmp_path):
    for name in (CART, LOGIN):
        key = name.partition(":")[2]
        ClaudeLog(key, cwd=str(tmp_path)).turn(f"Fix the {key[9:]}").write()
    sync()
    return Manifest(client, tmp_path)


def test_a_member_given_by_short_id_is_not_offered_or_added_again(manifest):
    manifest.write("abcd1111")

    for typed in ("cart", "abcd1111"):
        assert "No other session" in manifest.get("exploration/candidates", f"find={typed}").text
    manifest.change(add=CART)
    save_in(manifest.project, gather([CART], None), "work")

    assert manifest.members == ["abcd1111"]


def test_remove_takes_out_every_spelling_of_a_member(manifest):
    manifest.write("abcd1111", LOGIN, CART)

    manifest.change(remove=CART)

    assert manifest.members == [LOGIN]


def test_an_ambiguous_id_shows_what_it_could_be(manifest):
    manifest.write("abcd")
    page = manifest.get("exploration").text

    assert "ambiguous" in page
    assert "No session on this machine" not in page
    for text in (page, manifest.get("exploration/candidates", "find=abcd").text):
        assert f'value="{CART}"' in text
        assert f'value="{LOGIN}"' in text


@pytest.mark.parametrize("page", ["exploration", "exploration/save", "saved"])
def test_a_typo_is_explained_in_a_page(manifest, page):
    manifest.path.write_text('{\n"members": [,]}')

    response = manifest.get(page)

    assert response["Content-Type"].startswith("text/html")
    assert "line 2: This is not valid JSON" in response.text
    assert "Nothing is saved yet" not in response.text

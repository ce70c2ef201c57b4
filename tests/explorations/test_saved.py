import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from explorer.explorations import (
    Exploration,
    ManifestError,
    Member,
    SavedExplorationStore,
    UnknownExploration,
)

CLAUDE = Member("claude-code:aaaa", "claude-code", "Fix the cart")
CODEX = Member("codex:bbbb", "codex")
CART = Exploration("Cart rounding", (CLAUDE,))
BY_HAND = """{
  "version": 1,
  "id": "exp-1",
  "name": "Café",
  "saved": "2026-01-31T09:30:00.000Z",
  "members": [
    {"kind": "reference", "sourceSessionId": "pi--a.jsonl", "source": "pi", "why": "the start"},
    "codex:bbbb"
  ],
  "notes": "mine"
}
"""


@pytest.fixture
def store(tmp_path):
    return SavedExplorationStore(tmp_path)


def put(store, text, name="cafe.json", encoding="utf-8"):
    store.folder.mkdir(parents=True, exist_ok=True)
    (store.folder / name).write_bytes(text.encode(encoding))
    return store.folder / name


def test_a_manifest_is_in_the_original_format(store, tmp_path):
    saved = store.save(CART)

    assert saved.path == tmp_path / ".umwelten" / "explorations" / "cart-rounding.json"
    assert json.loads(saved.path.read_text()) == {
        "version": 1,
        "id": saved.id,
        "name": "Cart rounding",
        "saved": saved.saved.isoformat().replace("+00:00", "Z"),
        "members": [
            {
                "kind": "reference",
                "sourceSessionId": "claude-code:aaaa",
                "source": "claude-code",
                "label": "Fix the cart",
            }
        ],
    }
    assert store.list() == [saved]
    assert saved.kind == "saved"


def test_the_newest_is_listed_first(store):
    assert store.list() == []
    put(store, BY_HAND.replace("2026", "2020"))
    for name in ("b", "c", "a"):
        store.save(CART, name)
    assert [each.name for each in store.list()] == ["a", "c", "b", "Café"]


@given(st.text(st.characters(), min_size=1, max_size=200).filter(lambda s: s.strip("\0").split()))
@example("../../outside")
@example("/etc/passwd")
@example("C:\\Windows\\x")
@example("..")
@example("NUL")
@example("𠀀" * 200)
def test_no_name_leaves_the_folder(name):
    with tempfile.TemporaryDirectory() as project:
        store = SavedExplorationStore(project)
        saved = store.save(CART, name)
        assert [path for path in store.project.rglob("*") if path.is_file()] == [saved.path]
        assert saved.path.parent == store.folder
        assert saved.path.stem != "nul"
        assert store.get(saved.name) == saved


def test_names_that_share_a_file_name_stay_apart(store):
    first, second = store.save(CART, "C++"), store.save(Exploration("C#", (CODEX,)))
    assert (first.path.name, second.path.name) == ("c.json", "c-2.json")
    assert store.get("C#").members == (CODEX,)


def test_saving_under_a_taken_name_adds_to_it(store):
    first = store.save(CART)
    again = store.save(Exploration("cart  ROUNDING", (CODEX, CLAUDE)))
    assert (again.id, again.name, again.members) == (first.id, first.name, (CLAUDE, CODEX))


def test_hand_edits_survive_every_change(store):
    path = put(store, BY_HAND)
    store.add("Café", [CLAUDE, CODEX])
    assert len(store.get("exp-1").members) == 3
    store.remove("cafe", CLAUDE.source_session_id)
    assert json.loads(path.read_text(encoding="utf-8")) == json.loads(BY_HAND)


def test_additions_at_the_same_time_all_land(store):
    store.save(CART)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda n: store.add(CART.name, [Member(f"pi-{n}")]), range(20)))
    assert len(store.get(CART.name).members) == 21


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_manifest_reads_the_same_however_it_was_saved(store, encoding, newline):
    put(store, BY_HAND.replace("\n", newline), encoding=encoding)
    [found] = store.list()
    assert (found.name, found.saved) == ("Café", datetime(2026, 1, 31, 9, 30, tzinfo=UTC))
    assert found.members == (Member("pi--a.jsonl", "pi"), Member("codex:bbbb"))


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ('"exp-1",', '"exp-1"', 4, "not valid JSON"),
        ('"version": 1', '"version": 2', 2, "Version 2"),
        ('"Café"', "7", 4, '"name" must be text'),
        ("2026-01-31T09:30:00.000Z", "01/02/2026", 5, '"saved" must be a time'),
        ('"codex:bbbb"', '{"id": "codex:bbbb"}', 8, "Member 2 needs"),
        ('"members"', '"member"', 1, '"members" must be a list'),
        ('"notes": "mine"', '"members": []', 6, "stands twice"),
        (BY_HAND, "[" * 100_000, 1, "nested too deeply"),
        (BY_HAND, "", 1, "not valid JSON"),
    ],
    ids=range(9),
)
def test_a_broken_manifest_is_reported_with_its_line(store, old, new, line, words):
    path = put(store, BY_HAND.replace(old, new))
    good = store.save(CART)

    with pytest.warns(UserWarning, match=rf"cafe\.json, line {line}: .*{words}"):
        assert store.list() == [good]
    with pytest.raises(ManifestError):
        store.save(CART, "cafe")
    assert path.read_text(encoding="utf-8") == BY_HAND.replace(old, new)


def test_a_legacy_encoding_is_refused_not_misread(store):
    put(store, BY_HAND, encoding="cp1252")
    with pytest.raises(ManifestError, match=r"line 4: .*UTF-8"):
        store.get("cafe")


@given(st.integers(0, len(BY_HAND)), st.integers(0, 30), st.text('"{}[],:\\ x1', max_size=3))
def test_any_damage_gives_an_exploration_or_a_fault(start, length, typed):
    with tempfile.TemporaryDirectory() as project:
        store = SavedExplorationStore(project)
        put(store, BY_HAND[:start] + typed + BY_HAND[start + length :])
        found, broken = store.scan()
        assert len(found) + len(broken) == 1


def test_bad_arguments_say_what_to_do(store, tmp_path):
    with pytest.raises(ValueError, match="needs a name"):
        store.save(CART, "  ")
    with pytest.raises(ValueError, match="not a folder"):
        SavedExplorationStore(tmp_path / "nowhere").save(CART)
    store.save(CART)
    with pytest.raises(UnknownExploration, match="It has: 'Cart rounding'"):
        store.get("../cart-rounding")

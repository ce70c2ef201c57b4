import pytest
from hypothesis import given
from hypothesis import strategies as st

from compaction.context.sizes import estimate_text
from explorer.common.redaction import MASK, mask
from explorer.digests.checks import Checker
from explorer.digests.stages import Fact, Phase
from explorer.digests.story import Scene, outline


def scene(number, prompt="Go on", answer="Done."):
    return Scene(number, prompt, (answer,), (answer,))


@pytest.fixture
def checker():
    return Checker(
        [
            scene(1, "Which port?", "The server listens on port 8080, set in config.py."),
            scene(2, "And the cache?", "Redis caches sessions for an hour."),
        ]
    )


@pytest.mark.parametrize(
    ("text", "claimed", "placed"),
    [
        ("The server listens on port 8080.", 1, (1, True)),
        ("Sessions are cached in Redis.", 1, (2, True)),
        ("Sessions are cached in Redis.", 99, (2, True)),
        ("The server listens on port 9090.", 1, (1, False)),
        ("The server port is set in main.py.", 1, (1, False)),
        ("Deploys go through Kubernetes.", 2, (2, False)),
        ("Deploys go through Kubernetes.", 99, None),
    ],
)
def test_a_fact_stands_at_the_beat_that_bears_it_out(checker, text, claimed, placed):
    facts = checker.facts([Fact(text=text, beat=claimed)] * 2)

    assert [(f["beat"], f["supported"]) for f in facts] == ([placed] if placed else [])
    assert bool(checker.notes) == (placed is None)


def test_invented_names_are_left_out_or_pointed_out(checker):
    assert checker.learnings(["See config.py.", "Call load_all."]) == ["See config.py."]
    checker.summary("It edited server.js for port 8080.")

    assert checker.notes[1] == "The summary names server.js: not found in the session."
    checker.summary("Two sentences.")
    assert checker.notes[2:] == ["The summary shares no word with the session."]


@given(st.integers(0, 1), st.integers(1, 9), st.lists(st.integers(-3, 15), max_size=8))
def test_phases_hold_every_beat_once_whatever_the_model_says(first, count, starts):
    numbers = list(range(first, first + count))

    phases = Checker([scene(n) for n in numbers]).phases(
        [Phase(first_beat=start, name="Work") for start in starts]
    )

    covered = [n for p in phases for n in range(p["firstBeat"], p["lastBeat"] + 1)]
    assert covered == (numbers if set(starts) & set(numbers) else [])


@given(
    st.lists(st.tuples(st.integers(0, 400), st.integers(1, 900)), min_size=1, max_size=80),
    st.integers(150, 3000),
    st.sampled_from(["word ", "字"]),
)
def test_an_outline_fits_and_holds_the_first_and_last_beats(lengths, room, unit):
    scenes = [scene(n, unit * asked, unit * said) for n, (asked, said) in enumerate(lengths, 1)]

    sketches = outline(scenes, room)

    assert estimate_text("\n\n".join(sketches)) <= room * 1.05
    assert sketches[0].startswith("[Beat 1]")
    assert sketches[-1].startswith(f"[Beat {len(scenes)}]")


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("key {} here", "sk-proj-" + "aB3_" * 9),
        ("key {} here", "sk-" + "abcdefgh" * 4),
        ("{}", "ghp_" + "x" * 36),
        ("id={}", "AKIA" + "Q" * 16),
        ("?key={}&x", "AIza" + "b" * 35),
        ("{}", "xoxb-" + "1234567890-" * 2),
        ("{}", "eyJhbGciOiJIUzI1.eyJzdWIiOiIxMjM0.c2lnbmF0dXJl"),
        ("a\n{}\nb", "-----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY-----"),
        ("{}", "-----BEGIN PRIVATE KEY-----\nMIIE cut short"),
        ("Authorization: Bearer {}", "abcdefghijklmnop"),
        ("postgres://app:{}@db/main", "p@ss"),
        ("export DB_PASSWORD={}", "letmein"),
        ('{{"password": "{}"}}', "correct horse"),
        ("aws_secret_access_key = {}", "wJalr/K7MDENG/bPxRfi"),
        ("my password is {} ok", "hunter2hunter2"),
        ("it is {}.", "q8Zr4LmN2xVb7TgH5kWp9sDf3JcY6aEu"),
    ],
)
def test_what_looks_like_a_key_is_masked(around, secret):
    assert mask(around.format(secret)) == around.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "token = request.headers.get('x')",
        "max_tokens=4096 and the task-runner-for-the-whole-app",
        "https://example.com:8080/a@b and API_KEY=$FROM_ENV",
        "AbstractSingletonProxyFactoryBeanBuilder",
    ],
)
def test_ordinary_text_stays(text):
    assert mask(text) == text

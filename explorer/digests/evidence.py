"""Finding the Digests and Beats that bear on a question, within the room that a model has."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise, zip_longest
from math import log
from typing import TypeVar

from django.db.models import QuerySet

from compaction.context.json_values import Json, known
from compaction.context.sizes import estimate_text
from compaction.context.text import clip, parts
from explorer.common.redaction import mask
from explorer.digests.links import link_to
from explorer.digests.models import Digest, searchable
from explorer.digests.ranked_search import rank
from explorer.digests.scopes import Scope
from explorer.digests.story import one_line, scene_of
from explorer.digests.words import COMMON, stem, words
from explorer.explorations.models import BeatRow, SourceSession
from explorer.explorations.search.full_text import search
from explorer.explorations.search.query import spaced_out

Sessions = QuerySet[SourceSession]
T = TypeVar("T")

_FILLER = frozenset(
    words(
        """ago anything decide decided doing done earlier ever everything exploration far get give
        going got happen happened know last lately latest learn learned learnt list main many
        month most much overview past please project projects recent recently remind said say
        session sessions show something summarise summarize summary tell thing things today up use
        used using week went work worked working yesterday"""
    )
)
_NAME = re.compile(r"[a-z0-9-]{2,}(?:[._][a-z0-9-]+)+", re.IGNORECASE)
"""A file name or an identifier, which is searched for whole."""
_MOST_KEYWORDS = 10
_MOST_SOURCES = 16
_WORTH_READING = 0.4
"""The share of the best match's score that another match must reach."""
_HITS_A_KEYWORD = 300
_SOURCE_TOKENS = (120, 600)
_EXCERPT_TOKENS = 60
_TOOL_TOKENS = 4000


@dataclass(frozen=True, slots=True)
class Source:
    session: SourceSession
    text: str
    """Masked, as the model reads it."""
    beat: int | None = None
    """`None` for the session's Digest."""
    stale: bool = False

    @property
    def place(self) -> str:
        return "stale " * self.stale + "digest" if self.beat is None else f"beat {self.beat}"

    @property
    def url(self) -> str:
        return link_to(self.session, self.beat)

    @property
    def heading(self) -> str:
        title = clip(one_line(mask(self.session.title)), 20)
        return f"{title} ({self.session.updated_at:%Y-%m-%d}, {self.place})"

    def to_json(self) -> Json:
        return known(
            sessionId=self.session.public_id,
            title=self.session.title,
            kind="digest" if self.beat is None else "beat",
            beat=self.beat,
            stale=self.stale or None,
            url=self.url,
            text=self.text,
        )


@dataclass(frozen=True, slots=True)
class Evidence:
    sources: tuple[Source, ...] = ()
    notes: tuple[str, ...] = ()


def gather(question: str, scope: Scope, room: int) -> Evidence:
    """The sources for a question. A chosen Exploration is read even if no word matches."""
    keywords, sessions = _keywords(question), scope.sessions
    size = min(max(room // 6, _SOURCE_TOKENS[0]), _SOURCE_TOKENS[1])
    digests, in_digests = _matching_digests(keywords, sessions)
    beats, in_beats = _matching_beats(keywords, sessions)
    absent = ", ".join(keywords[k] for k in keywords if k not in in_digests | in_beats)
    notes = [f"Nothing was found for: {absent}."] if absent else []
    if not digests and not beats:
        if keywords and not scope.name:
            return Evidence(notes=tuple(notes))
        digests, beats = _newest(sessions)
        notes.append("With no match to go by, the newest work was read.")

    candidates = zip_longest(
        (_beat_source(session, number, keywords, size) for session, number in beats),
        (_digest_source(digest, keywords, size) for digest in digests),
    )
    sources: dict[str, Source] = {}
    for source in filter(None, chain.from_iterable(candidates)):
        if source.text in sources:  # A fork repeats the Beats that it copied.
            continue
        room -= estimate_text(source.heading + source.text) + 10
        if sources and (room < 0 or len(sources) == _MOST_SOURCES):
            notes.append(f"More was found than fits: the best {len(sources)} sources were read.")
            break
        sources[source.text] = source
    return Evidence(tuple(sources.values()), tuple(notes) if sources else ())


def _keywords(question: str) -> dict[str, str]:
    """The question's search terms, each mapped to the word that it came from."""
    found: dict[str, str] = {}
    for piece in question.split():
        own = words(piece)
        if name := _NAME.search(piece):
            found[name[0].lower()] = name[0]
            continue
        if spaced_out(piece):  # No spaces show where its words end, so take characters in pairs.
            characters = [word for word in own if not word.isascii()]
            pairs = ["".join(pair) for pair in pairwise(characters)] or characters
            own = [*(word for word in own if word.isascii()), *pairs]
        found |= {stem(word): word for word in own if word not in COMMON and word not in _FILLER}
    return dict(list(found.items())[:_MOST_KEYWORDS])


def _best(matches: Mapping[T, Mapping[str, float]], keywords: Collection[str]) -> list[T]:
    """The best matches, by the total weight of their keywords. Poor ones are dropped."""
    enough = {found: own for found, own in matches.items() if len(own) >= len(keywords) / 4}
    scores = Counter({found: sum(own.values()) for found, own in enough.items()})
    ranked = scores.most_common(2 * _MOST_SOURCES)
    return [found for found, score in ranked if score >= ranked[0][1] * _WORTH_READING]


def _matching_digests(
    keywords: dict[str, str], sessions: Sessions
) -> tuple[list[Digest], set[str]]:
    hits = rank(" ".join(keywords), within=sessions, limit=_MOST_SOURCES)
    weights = {
        hit.digest: {reason.term: 1 for reason in hit.reasons if reason.term} for hit in hits
    }
    return _best(weights, keywords), set().union(*weights.values())


def _matching_beats(
    keywords: dict[str, str], sessions: Sessions
) -> tuple[list[tuple[SourceSession, int]], set[str]]:
    """The best Beats, and the keywords found. Rare words and what was said count for more."""
    weights: defaultdict[tuple[SourceSession, int], dict[str, float]] = defaultdict(dict)
    rarities: dict[str, float] = {}
    # Common words reach their limit among the newest messages, so they are also sought together.
    for query in dict.fromkeys([*keywords, " ".join(keywords)]):
        hits = [
            h for h in search(query, within=sessions, limit=_HITS_A_KEYWORD) if h.role != "system"
        ]
        rarities[query] = log(
            1 + _HITS_A_KEYWORD / max(len({(h.session, h.beat) for h in hits}), 1)
        )
        for hit in hits:
            spoken = hit.kind == "prompt" or hit.role == "assistant"
            own = weights[hit.session, hit.beat]
            for keyword in query.split():
                own[keyword] = max(own.get(keyword, 0), rarities[keyword] * (1 if spoken else 0.5))
    return _best(weights, keywords), set().union(*weights.values())


def _newest(sessions: Sessions) -> tuple[list[Digest], list[tuple[SourceSession, int]]]:
    """Each session's Digest or else its first Beat; then, while there is room, the last Beats."""
    newest = list(sessions.select_related("digest").order_by("-updated_at")[:_MOST_SOURCES])
    digests = [session.digest for session in newest if hasattr(session, "digest")]
    firsts = [(s, min(s.beat_count, 1)) for s in newest if not hasattr(s, "digest")]
    lasts = [(s, s.beat_count - back) for back in range(_MOST_SOURCES) for s in newest]
    return digests, list(dict.fromkeys([*firsts, *(last for last in lasts if last[1] > 0)]))


def _digest_source(digest: Digest, keywords: dict[str, str], size: int) -> Source:
    details = [*(fact["text"] for fact in digest.facts if fact["supported"]), *digest.key_learnings]
    details.sort(key=lambda text: -_mentions(text, keywords))
    text = " ".join([digest.summary, f"Outcome: {digest.outcome}.", *details])
    return Source(digest.session, clip(text, size), stale=digest.is_stale)


def _beat_source(
    session: SourceSession, number: int, keywords: dict[str, str], size: int
) -> Source | None:
    """The prompt and the outcome, and between them the passages that hold the most keywords."""
    if not (row := BeatRow.objects.filter(session=session, number=number).first()):
        return None
    scene = scene_of(row.beat, session.entries(row.start, row.end), _TOOL_TOKENS)
    opening = f"User: {clip(one_line(scene.prompt), size // 4)}"
    outcome = one_line(scene.remarks[-1]) if scene.remarks else "(no answer)"
    shown = opening + clip(outcome, size // 3)
    unseen = (text for text in _passages([scene.prompt, *scene.steps]) if text not in shown)
    scores = Counter({text: _mentions(text, keywords) for text in unseen})
    best = [text for text, score in scores.most_common(size // 3 // _EXCERPT_TOKENS or 1) if score]
    lines = [opening, *(f"… {text} …" for text in best)]
    left = size - estimate_text("\n".join(lines))
    return Source(session, "\n".join([*lines, f"Assistant: {clip(outcome, left)}"]), number)


def _passages(texts: Sequence[str]) -> Iterator[str]:
    for text in texts:
        yield from map(
            str.strip, parts(one_line(text.removeprefix("Assistant: ")), _EXCERPT_TOKENS)
        )


def _mentions(text: str, keywords: dict[str, str]) -> int:
    spaced = searchable(text)
    return sum(f" {' '.join(words(keyword))}" in spaced for keyword in keywords)

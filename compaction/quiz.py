"""A quiz on a history, to be taken under any context. No model judges the answers."""

import re
import unicodedata
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from compaction.context.messages import Message, assistant, system, user
from compaction.context.model import Model, ModelError, Reply, Request, ToolSpec, complete
from compaction.context.sizes import estimate_text
from compaction.context.text import parts
from compaction.context.usage import Usage
from compaction.formats.plain_text import full_text, transcript
from compaction.intervals import wilson
from compaction.literals.loss import stands_in
from compaction.questions import ask_about, json_object

# Examples, because a small model given only a description writes questions that make no sense.
_PREAMBLE = (
    system(
        "You write one quiz question on each excerpt of a conversation. It asks for a specific"
        " detail, such as a name, a number or a path, and makes sense without the excerpt. The"
        " answer is one to four words, copied exactly. Reply with JSON only."
    ),
    user("Excerpt:\nUser: The choir now meets in Room 214, since the hall is being painted."),
    assistant('{"question": "In which room does the choir meet?", "answer": "214"}'),
    user("Excerpt:\nAssistant: Retries were too slow, so I moved them to net/backoff.go."),
    assistant('{"question": "Which file were the retries moved to?", "answer": "net/backoff.go"}'),
)
_SCHEMA = {
    "type": "object",
    "properties": {"question": {"type": "string"}, "answer": {"type": "string"}},
    "required": ["question", "answer"],
    "additionalProperties": False,
}
# With the way out last, a small model takes it even when it knows.
_ASK = (
    'Answer from our conversation, in a few words. Only if it does not say, reply "unknown".\n'
    "{question}"
)
_EXCERPT_SIZES = (12, 400)
_SENTENCE_END = re.compile(r"(?<=[.!?] )|(?<=[\n。])")
_LONGEST_ANSWER_WORDS, _LONGEST_ANSWER = 6, 120
_GUESSABLE = {"yes", "no", "true", "false", "none", "unknown", "user", "assistant", "the"}


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    answer: str


@dataclass(frozen=True, slots=True)
class Quiz:
    questions: tuple[Question, ...]
    discarded: int
    """Questions that the model wrote and that could not be verified."""
    usage: Usage


@dataclass(frozen=True, slots=True)
class Answer:
    question: Question
    given: str

    @property
    def correct(self) -> bool:
        """The expected words stand in the reply, apart from case, spacing and quotation marks."""
        return stands_in(_plain(self.question.answer), _plain(self.given))

    @property
    def abstained(self) -> bool:
        return not self.correct and stands_in("unknown", _plain(self.given))


@dataclass(frozen=True, slots=True)
class Score:
    answers: tuple[Answer, ...]
    usage: Usage

    @property
    def correct(self) -> int:
        return sum(answer.correct for answer in self.answers)

    @property
    def share(self) -> float | None:
        return self.correct / len(self.answers) if self.answers else None

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the share. It is wide for a short quiz, as it should be."""
        return wilson(self.correct, len(self.answers))


async def write_quiz(messages: Sequence[Message], model: Model, *, count: int = 8) -> Quiz:
    """Up to `count` questions, from excerpts spread over a history of any length.

    Each excerpt is one small call, and at most twice `count` are tried.
    """
    if count < 1:
        raise ValueError(f"A quiz needs at least one question, not {count}.")
    said = [message for message in messages if message.role != "system"]
    history = _plain("\n".join(map(full_text, said)))
    prompt = _plain("\n".join(message.text for message in messages if message.role == "system"))
    questions: dict[str, Question] = {}
    usages = []
    for excerpt in _excerpts(transcript(said), count):
        asked = (*_PREAMBLE, user(f"Excerpt:\n{excerpt.strip()}"))
        reply = await _or_silence(complete(model, Request(asked, (), 128, 0, _SCHEMA)))
        usages.append(reply.usage)
        question = _parse(reply.message.text)
        if question and _verifiable(question, history, prompt):
            questions.setdefault(_plain(question.answer), question)
        if len(questions) == count:
            break
    return Quiz(tuple(questions.values()), len(usages) - len(questions), Usage.total(usages))


async def take_quiz(
    questions: Sequence[Question],
    messages: Sequence[Message],
    model: Model,
    *,
    tools: Sequence[ToolSpec] = (),
    on_answer: Callable[[Answer], None] | None = None,
) -> Score:
    """Each question alone after the context, so that all but the first ride its cache."""
    answers, usages = [], []
    for question in questions:
        asked = _ASK.format(question=question.text)
        # The low cap keeps a model from scoring by reciting everything it has.
        reply = await _or_silence(ask_about(model, messages, asked, tools=tools, max_tokens=48))
        answers.append(Answer(question, reply.message.text.strip()))
        usages.append(reply.usage)
        if on_answer:
            on_answer(answers[-1])
    return Score(tuple(answers), Usage.total(usages))


async def _or_silence(call: Awaitable[Reply]) -> Reply:
    """One empty reply is a wrong answer, not the end of the quiz."""
    try:
        return await call
    except ModelError as error:
        if error.kind != "empty":
            raise
        return Reply(assistant(), error.usage or Usage())


def _excerpts(text: str, count: int) -> list[str]:
    """`count` evenly spaced excerpts, then those between them as reserves."""
    smallest, largest = _EXCERPT_SIZES
    pieces = _passages(text, min(max(len(text) // (10 * count), smallest), largest))
    slots = [*range(0, 2 * count, 2), *range(1, 2 * count, 2)]
    picks = dict.fromkeys((2 * slot + 1) * len(pieces) // (4 * count) for slot in slots)
    return [pieces[pick] for pick in picks] if pieces else []


def _passages(text: str, size: int) -> list[str]:
    """Whole sentences, until they reach `size`: half a sentence makes a senseless question."""
    passages, open_passage = [], ""
    for sentence in _SENTENCE_END.split(text):
        for piece in parts(sentence, _EXCERPT_SIZES[1]):
            open_passage += piece
            if estimate_text(open_passage) >= size:
                passages.append(open_passage)
                open_passage = ""
    return [*passages, open_passage] if open_passage.strip() else passages


def _parse(reply: str) -> Question | None:
    match json_object(reply):
        case {"question": str(text), "answer": str() | int() | float() as answer} if text.strip():
            return Question(text.strip(), str(answer).strip())
    return None


def _verifiable(question: Question, history: str, system_prompt: str) -> bool:
    answer = _plain(question.answer)
    short = len(answer.split()) <= _LONGEST_ANSWER_WORDS and len(answer) <= _LONGEST_ANSWER
    guessable = answer in _GUESSABLE or (len(answer) == 1 and answer.isascii())
    if not short or guessable or not any(map(str.isalnum, answer)):
        return False
    given_away = _plain(f"{_ASK.format(question=question.text)}\n{system_prompt}")
    return stands_in(answer, history) and not stands_in(answer, given_away)


def _plain(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(re.sub(r"[`*\"“”]", "", folded).split()).rstrip(".。!")

import json
import re

import pytest

from compaction import ModelError, Usage, compact, system, take_quiz, user, write_quiz
from compaction.quiz import Answer, Question, Score
from tests.support.conversations import agent_session, chat
from tests.support.scripted_model import ScriptedModel

PORT = Question("Which port?", "8443")


async def test_questions_come_from_the_whole_history():
    def write(request):
        answer = re.search(r"Answer \d+", request.messages[-1].text)[0]
        return json.dumps({"question": "Which one?", "answer": answer})

    quiz = await write_quiz(chat(400), ScriptedModel(write), count=4)
    assert [int(question.answer.split()[1]) // 100 for question in quiz.questions] == [0, 1, 2, 3]
    assert quiz.discarded == 0


@pytest.mark.parametrize(
    "reply",
    [
        '{"question": "Which port?", "answer": "9000"}',
        '{"question": "Which port?", "answer": "844"}',
        '{"question": "Is it 8443?", "answer": "8443"}',
        '{"question": "Who am I?", "answer": "Ada"}',
        '{"question": "Is it?", "answer": "yes"}',
        '{"question": "What?", "answer": "it is on port 8443 and has been"}',
        '{"question": "Which port?"}',
        "Which port? 8443",
    ],
)
async def test_a_question_that_cannot_be_verified_is_discarded(reply):
    messages = [system("You are Ada."), user("Yes Ada, it is on port 8443 and has been.")]
    quiz = await write_quiz(messages, ScriptedModel(reply))
    assert (quiz.questions, quiz.discarded) == ((), 1)


async def test_an_excerpt_is_whole_sentences():
    sentences = [f"The crate numbered {n} holds apples from the north orchard." for n in range(8)]
    model = ScriptedModel("No question.")
    await write_quiz([user(" ".join(sentences))], model, count=4)
    excerpts = [re.sub(r"Excerpt:\n(User: )?", "", r.messages[-1].text) for r in model.requests]
    assert sorted(excerpts) == sentences


async def test_the_same_answer_is_asked_for_once():
    model = ScriptedModel('{"question": "Which port?", "answer": 8443}')
    assert (await write_quiz(agent_session(), model)).questions == (PORT,)
    assert 8 < len(model.requests) <= 16


async def test_a_context_scores_only_what_it_holds():
    model = ScriptedModel(lambda r: "It is 8443." if "8443" in str(r.messages) else "Unknown.")
    full = await take_quiz([PORT], agent_session(), model)
    none = await take_quiz([PORT], (await compact(agent_session(), "truncate")).messages, model)
    assert (full.share, full.answers[0].given) == (1, "It is 8443.")
    assert (none.share, none.answers[0].abstained) == (0, True)


@pytest.mark.parametrize(
    ("expected", "given", "correct"),
    [("Maria Lopez", "**maria  lopez**.", True), ("80", "8080", False), ("北京", "在北京。", True)],
)
def test_matching(expected, given, correct):
    assert Answer(Question("?", expected), given).correct is correct


def test_the_interval_is_wilsons():
    answers = (*[Answer(PORT, "8443")] * 8, *[Answer(PORT, "no")] * 2)
    assert Score(answers, Usage()).interval == pytest.approx((0.490, 0.943), abs=0.001)
    assert (Score((), Usage()).share, Score((), Usage()).interval) == (None, (0, 1))


async def test_an_empty_reply_is_wrong_and_any_other_failure_ends_the_quiz():
    model = ScriptedModel([ModelError("Nothing.", "empty"), "8443", ModelError("No key.", "auth")])
    assert (await take_quiz([PORT, PORT], chat(1), model)).share == 0.5
    with pytest.raises(ModelError, match="No key"):
        await take_quiz([PORT], chat(1), model)

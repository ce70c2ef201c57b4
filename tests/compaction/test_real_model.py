import pytest

from compaction import CompactionError, assistant, compact, problems, strategies, system, user
from explorer.providers import open_model

pytestmark = pytest.mark.model

TRIP = [
    system("You are a helpful assistant."),
    user("I am going to Lisbon on 12 May with my sister Marta. Where should we stay?"),
    assistant("Baixa is flat and close to the metro. Expect about 110 euros a night."),
    user("We will take Baixa. What day trip do you suggest?"),
    assistant("Sintra, 40 minutes by train from Rossio station. Book the palace ahead."),
]


@pytest.mark.parametrize("strategy", [s.id for s in strategies() if s.uses_model])
async def test_a_tiny_model_finishes_a_summary_on_topic(small_model, strategy):
    model, outcomes = open_model(small_model), []
    for _ in range(4):  # It samples, so one attempt may ramble.
        try:
            result = await compact(TRIP, strategy, model=model)
        except CompactionError as error:
            outcomes.append(str(error))
            continue
        assert problems(result.messages) == []
        assert result.usage.output > 0
        if any(word in result.text for word in ("Lisbon", "Baixa", "Sintra", "Marta")):
            return
        outcomes.append(result.text)
    pytest.fail(f"No usable summary: {outcomes}")

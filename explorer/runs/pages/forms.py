"""The forms of a run's pages. Those of the probe editor are in `probe_forms`."""

from explorer.web.forms import Flag, Form, Text, Texts, Whole


class HeaderForm(Form):
    """The header's settings, and the question that is sent with them."""

    text = Text(strip=False)
    answer_model = Text()
    fanout_model = Text()
    system_prompt = Text()
    use_tools = Flag()
    thinking = Flag()
    schedule = Text()
    probe_set = Text()
    compact_at = Text(None)
    compact_with = Text()
    carry = Flag()
    reload = Flag()


class AdoptForm(Form):
    summary = Text(None, strip=False)
    keep_later = Flag()


class PinForm(Form):
    message = Whole("The message")
    unpin_message = Whole("The message")
    fact = Text(None, strip=False)
    unpin_fact = Text(None, strip=False)
    back = Text()


class BudgetForm(Form):
    budget = Whole("The budget")
    with_model = Flag()


class QuizForm(Form):
    count = Whole("The number of questions")
    same = Flag()


class TrialForm(Form):
    text = Text(strip=False)
    context = Texts()

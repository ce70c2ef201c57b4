"""The forms that send sessions to a model."""

from explorer.web.forms import Flag, Form, Text


class ReaderForm(Form):
    model = Text()
    consent = Text()
    review = Flag()


class AskForm(ReaderForm):
    question = Text()
    scope = Text()

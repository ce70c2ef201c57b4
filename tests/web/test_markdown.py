import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.web.markdown import pool, render
from explorer.web.markdown.render import render_markdown
from explorer.web.markdown.stream import MarkdownStream

HOSTILE = [
    "<img src=x onerror=alert(1)>",
    "<script>alert(1)</script>",
    '<div hx-post="/runs/x/delete" hx-trigger="load">',
    "[a](javascript:alert(1))",
    "[a](JaVaScRiPt&colon;alert(1))",
    "[a](data:text/html,x)",
    "![a](javascript:alert(1))",
    '![a" onload="x](https://example.invalid/p.png)',
    '```"><img src=x>\n',
    "| a |\n|:-:|\n| b |\n",
    r"$\text{<img src=x onerror=alert(1)>}$",
    r"$$\begin{align}\color{red}a\label{main}\\\eqref{main}\end{align}$$",
    r"\(\href{javascript:alert(1)}{</annotation><script>}\)",
]


class Elements(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@given(st.lists(st.sampled_from([*HOSTILE, "\n", "\n\n", "`", "> ", "- "]), max_size=8))
def test_no_markup_can_run_load_or_style_anything(pieces):
    for tag, attributes in Elements(render_markdown("".join(pieces))).found:
        assert tag not in ("img", "script", "iframe", "form")
        assert not [name for name in attributes if name.startswith(("on", "hx-", "style", "id"))]
        assert not attributes.get("href", "").lower().startswith(("javascript", "data"))


def test_only_a_whole_address_is_a_link():
    found = Elements(render_markdown("[a](src/a.py) [b](/admin/) [c](https://example.org/)")).found
    assert [each["href"] for _, each in found if "href" in each] == ["https://example.org/"]


def test_code_is_highlighted_and_can_be_copied():
    html = render_markdown("```python\ndef f(): return '<b>'\n```\n\n    indented\n")
    assert '<span class="t-k">def</span>' in html
    assert html.count("data-copy") == 2
    assert "def f(): return '<b>'\n" in Elements(html).text


def streamed(chunks):
    stream = MarkdownStream()
    frames = [stream.feed(chunk) for chunk in chunks]
    return "".join(settled for settled, _ in frames) + stream.flush(), frames


BLOCKS = ["# Head", "Some **bold** text.", "- one\n\n  more\n- two", "```py\na = 1\n\nb = 2\n```"]
BLOCKS += ["Either $a_1$ or $5.", "$$\na\n- b\n$$"]


@given(st.permutations(BLOCKS), st.integers(1, 30))
def test_streaming_gives_the_whole_texts_html_however_it_is_cut(blocks, size):
    text = "\n\n".join(blocks)
    html, _ = streamed(text[start : start + size] for start in range(0, len(text), size))
    assert html == render_markdown(text)


@pytest.mark.parametrize(
    ("opening", "piece"), [("", "word "), ("", "- item\n"), ("```python\n", "x = 1\n"), ("", "字")]
)
def test_one_endless_block_is_not_sent_again_and_again(opening, piece):
    def sent(count):
        html, frames = streamed([opening, *[piece * 20] * count])
        shown = Elements(re.sub('<div class="code-bar">.*?</div>', "", html)).text
        assert shown.count(piece.strip("- \n")) == 20 * count
        return sum(len(settled) + len(tail) for settled, tail in frames)

    assert sent(120) < 2.4 * sent(60)


@pytest.mark.parametrize("line", ["```", "~~~~", "````python"])
def test_only_a_matching_bare_fence_ends_streamed_code(line):
    settled, tail = MarkdownStream().feed(f"````\n{line}\n\n**still code**\n")
    assert (settled, "**still code**" in tail) == ("", True)


def test_a_huge_text_is_shown_plain_and_escaped():
    assert render_markdown("**<b>** " * 40_000).startswith('<div class="plain">**&lt;b&gt;** ')


@pytest.mark.parametrize(("cell", "rows"), [("1", 10_000), ("word " * 20, 1_000)])
def test_a_huge_table_is_shown_plain(cell, rows):
    assert render_markdown("|a|b|\n|-|-|\n" + f"|{cell}|2|\n" * rows).startswith(
        '<div class="plain">'
    )


def test_a_line_break_in_a_cell_is_a_break_but_in_code_it_is_text():
    shown = Elements(render_markdown("| a |\n|-|\n| x<br>y<BR />z `<br>` <br onclick=f()> |"))
    assert [tag for tag, _ in shown.found].count("br") == 2
    assert "<br> <br onclick=f()>" in shown.text


@pytest.mark.slow
def test_code_that_stalls_its_lexer_loses_only_its_colours_and_only_once(monkeypatch):
    code = "int main" + "\n" * 29_000 + "y\n"
    text = f"**Before**\n\n```c\n{code}```"
    html = render_markdown(text)
    assert "<strong>Before</strong>" in html
    assert f"<code>{code}</code>" in html
    assert "t-k" in render_markdown("```c\nint after;\n```")

    monkeypatch.setattr(render, "render_in_worker", None)
    assert render_markdown(text) == html


def test_without_a_worker_a_text_is_shown_plain_and_prose_needs_none(monkeypatch):
    pool.end_workers()
    monkeypatch.setattr("sys.executable", "no-such-python")
    assert render.render_draft("```\n<b>") == '<div class="plain">```\n&lt;b&gt;</div>'
    assert render.render_draft("**Short**") == "<p><strong>Short</strong></p>\n"

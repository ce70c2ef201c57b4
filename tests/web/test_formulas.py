import re
from html import unescape

import pytest

from explorer.web.markdown.render import render_markdown


def formulas(text):
    """The source of each formula that was typeset."""
    found = re.findall(r"<annotation[^>]*>(.*?)</annotation>", render_markdown(text), re.DOTALL)
    return [unescape(source) for source in found]


def words(text):
    return unescape(re.sub("<[^>]*>", "", render_markdown(text))).strip()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("So $a_1 * b_2 * c$ and $x$.", ["a_1 * b_2 * c", "x"]),
        (r"Take \(\{x\}\) or \( y \).", [r"\{x\}", "y"]),
        (r"Then $$\frac{a}{b}$$ and \[a<b\].", [r"\frac{a}{b}", "a<b"]),
        ("Thus:\n$$\na\n- b\n=\nc\n$$\nDone.", ["a\n- b\n=\nc"]),
        ("1. Thus:\n   \\[\n   a\n   + b\n   \\]\n2. Done.", ["a\n+ b"]),
        ("> $$\n> a\n> - b\n> $$", ["a\n- b"]),
        ("\\[\n42\n\\]", ["42"]),
        ("It costs $5, so $2x$ is $10.", ["2x"]),
        ("The $n$th, at $ x^2 $, of $3$.", ["n", "x^2", "3"]),
        (r"$\$5 + 3$", [r"\$5 + 3"]),
        ("设$x$为$y^*$", ["x", "y^*"]),
        ("| a |\n|-|\n| $x_1$ |", ["x_1"]),
        ("$$a$$ and $$b$$", ["a", "b"]),
    ],
)
def test_formulas_reach_the_typesetter_as_written(text, expected):
    assert formulas(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "It costs $5 or $10.",
        "From $5-$10, $1,000–$2,000 or $3/$4.",
        "5$ and 10$, or 5 $ and 10 $ each",
        "Pay $5 (in US$), or US$7 and A$9.",
        "$20 + $5 = $25",
        "Rated $$ and the other $$$.",
        "Set $HOME/$USER, $PATH:$HOME, ${a}${b} and $(a)/$(b).",
        "价格是$5，另一个是$ 6",
    ],
)
def test_prices_and_variables_are_left_alone(text):
    assert render_markdown(text) == f"<p>{text}</p>\n"


def test_escapes_and_code_are_no_formulas():
    text = "\\$x\\$, \\[1\\], \\[see note\\], $5 for `a$` and `$x$`\n\n```\n$$y$$\n```"
    assert not formulas(text)
    assert words(text).startswith("$x$, [1], [see note], $5 for a$ and $x$")


@pytest.mark.parametrize("text", [r"$\unheard{a_1}{b_1}$", r"\[x^{\]"])
def test_a_formula_that_is_not_understood_is_shown_as_written(text):
    assert words(text) == text


def test_a_formula_that_expands_or_nests_without_end_is_shown_as_written():
    for text in (r"$\newcommand{\a}{\a\a}\a$", "$" + r"\sqrt{" * 30_000 + "x$"):
        assert words(text) == text


def test_a_percent_sign_hides_nothing():
    assert "<mi>y</mi>" in render_markdown(r"\(5% + y\)")

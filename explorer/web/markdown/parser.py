"""Markdown to HTML, however long that takes. Raw HTML stays text, and the result is sanitised."""

from collections.abc import Sequence
from functools import cache
from html import escape
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.token import Token

from explorer.web.markdown.code import highlight

_cleaner = nh3.Cleaner(
    tags=(nh3.ALLOWED_TAGS | {"button"}) - {"img", "area", "map"},
    attributes={
        "*": {"dir"},
        "a": {"href", "title"},
        "ol": {"start"},
        "button": {"type", "class", "data-copy"},
        "div": {"class", "tabindex"},
        "span": {"class", "tabindex"},
        "pre": {"tabindex"},
    },
    url_schemes={"http", "https", "mailto"},
    url_relative="deny",  # It names a file of the model's world, and would lead into this app.
)


def to_html(text: str, *, typeset: bool) -> str:
    """Without `typeset`, code is not coloured and formulas are shown as they were written."""
    return _cleaner.clean(_parser().render(text, {"typeset": typeset}))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True})
    parser.enable(["table", "strikethrough"])
    parser.add_render_rule("fence", _code_block)
    parser.add_render_rule("code_block", _code_block)
    parser.add_render_rule("image", _image_as_link)
    parser.add_render_rule(
        "table_open", lambda *_: '<div class="scroll" tabindex="0" dir="auto"><table>'
    )
    parser.add_render_rule("table_close", lambda *_: "</table></div>\n")
    return parser


def _code_block(_: Any, tokens: Sequence[Token], index: int, __: Any, env: Any) -> str:
    token = tokens[index]
    language = token.info.strip().partition(" ")[0]
    code = highlight(token.content, language.lower()) if env["typeset"] else escape(token.content)
    return (
        f'<div class="code"><div class="code-bar"><span>{escape(language)}</span>'
        '<button type="button" class="quiet" data-copy>Copy</button></div>'
        f'<pre tabindex="0"><code>{code}</code></pre></div>'
    )


def _image_as_link(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """An image as a link, since loading it would send its address to a host the model chose."""
    token = tokens[index]
    return f'<a href="{escape(str(token.attrs["src"]))}">image: {escape(token.content)}</a>'

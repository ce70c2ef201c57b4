"""Markdown to HTML, however long that takes. Raw HTML stays text, and the result is sanitised."""

import re
from collections.abc import Sequence
from functools import cache
from html import escape
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from explorer.web.markdown import formulas
from explorer.web.markdown.code import highlight

_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)

_cleaner = nh3.Cleaner(
    tags=(nh3.ALLOWED_TAGS | {"button"} | formulas.TAGS) - {"img", "area", "map"},
    attributes={
        "*": {"dir"},
        "a": {"href", "title"},
        "ol": {"start"},
        "button": {"type", "class", "data-copy"},
        "div": {"class", "tabindex"},
        "span": {"class", "tabindex"},
        "pre": {"tabindex"},
        **dict.fromkeys(formulas.TAGS, formulas.ATTRIBUTES),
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
    parser.enable(["table", "strikethrough"]).use(formulas.plugin)
    parser.inline.ruler.before("autolink", "line_break", _line_break)
    parser.core.ruler.push("directions", _set_directions)
    parser.add_render_rule("fence", _code_block)
    parser.add_render_rule("code_block", _code_block)
    parser.add_render_rule("image", _image_as_link)
    parser.add_render_rule(
        "table_open", lambda *_: '<div class="scroll" tabindex="0" dir="auto"><table>'
    )
    parser.add_render_rule("table_close", lambda *_: "</table></div>\n")
    return parser


def _line_break(state: StateInline, silent: bool) -> bool:
    """`<br>`, which is the only way to break a line in a table's cell."""
    if not (found := _BREAK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("hardbreak", "br", 0)
    state.pos = found.end()
    return True


def _set_directions(state: StateCore) -> None:
    """Lets a list or a quotation in a right-to-left script have its marks on the right."""
    for token in state.tokens:
        if token.level == 0 and token.nesting == 1 and token.tag in ("ul", "ol", "blockquote"):
            token.attrSet("dir", "auto")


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

r"""Formulas between `$`, `$$`, `\(…\)` or `\[…\]`: telling them from prices, and their MathML."""

import re
from collections.abc import Sequence
from functools import cache
from html import escape
from typing import TYPE_CHECKING, Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

if TYPE_CHECKING:
    from math_core import LatexToMathML

TAGS = {
    *("math", "semantics", "annotation", "mi", "mn", "mo", "mtext", "mspace", "mrow", "mfrac"),
    *("msqrt", "mroot", "msub", "msup", "msubsup", "munder", "mover", "munderover", "mpadded"),
    *("mmultiscripts", "mprescripts", "mphantom", "menclose", "mtable", "mtr", "mtd"),
}
ATTRIBUTES = {
    *("display", "displaystyle", "scriptlevel", "mathvariant", "encoding", "notation", "form"),
    *("accent", "accentunder", "stretchy", "symmetric", "largeop", "movablelimits", "minsize"),
    *("maxsize", "lspace", "rspace", "width", "height", "depth", "linethickness", "data-style"),
}

_CLOSERS = {"$$": "$$", r"\[": r"\]"}
_MOST_LINES = 100
_INLINE = re.compile(
    r"""
      \$\$ (?P<display> (?:\\.|[^\\$`])+ ) \$\$
    | \\\[ (?P<bracketed> (?:\\[^][]|\\\\\[|[^\\`])+ ) \\\]
    | \\\( (?P<inline> (?:\\[^()]|[^\\`])+ ) \\\)
    | (?<![\w$]) \$ (?P<dollars> (?:\\.|[^\\$`\n])+ ) \$
      (?! [$({] | (?!(?:th|st|nd|s)\b) \w )  # not $5-$10 or $HOME/$USER, but $n$th
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_TEX = re.compile(r"\\[A-Za-z]|\^|_\{")
_OPERATOR = re.compile(r"[=<>+]")
_WORDS = re.compile(r"[^\W\d_]{2} [^\W\d_]{2}|[^\W\d_]{3}\s|\s[^\W\d_]{3}|[、。，；]")


def plugin(parser: MarkdownIt) -> None:
    interrupts = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.before("table", "formula", _read_block, {"alt": interrupts})
    parser.inline.ruler.before("escape", "formula", _read_inline)
    parser.add_render_rule("formula", _render)


def _read_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A formula on lines of its own, in which a leading `-` or `=` makes no list or heading."""

    def line(number: int) -> str:
        return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].strip()

    opener = line(start)[:2]
    if opener not in _CLOSERS or state.is_code_block(start):
        return False
    lines: list[str] = []
    for number in range(start, min(end, start + _MOST_LINES)):
        lines.append(line(number))
        if not lines[-1] or _CLOSERS[opener] in lines[-1][2 * (number == start) :]:
            break
    written = "\n".join(lines)
    if not (found := _INLINE.fullmatch(written)) or (len(lines) == 1 and _is_prose(found)):
        return False
    if not silent:
        _fill(state.push("formula", "math", 0), found)
        state.line = start + len(lines)
    return True


def _read_inline(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "$\\":
        return False
    if not (found := _INLINE.match(state.src, state.pos, state.posMax)) or _is_prose(found):
        return False
    if not silent:
        _fill(state.push("formula", "math", 0), found)
    state.pos = found.end()
    return True


def _is_prose(found: re.Match[str]) -> bool:
    """Whether the marks are currency signs or escaped brackets after all."""
    between = found[str(found.lastgroup)]
    if found.lastgroup == "dollars" and between[0].isspace() != between[-1].isspace():
        return True
    if _TEX.search(between):
        return False
    if found.lastgroup == "bracketed" or (found.lastgroup == "dollars" and between[0].isspace()):
        return not _OPERATOR.search(between) or bool(_WORDS.search(between))
    is_unfinished = between[-1] in '-–/*(,:"' or not between.strip()
    return is_unfinished or bool(_WORDS.search(between) and not _OPERATOR.search(between))


def _fill(token: Token, found: re.Match[str]) -> None:
    token.markup, token.content = found[0], found[str(found.lastgroup)]
    token.meta["display"] = found.lastgroup in ("display", "bracketed")


def _render(_: Any, tokens: Sequence[Token], index: int, __: Any, env: Any) -> str:
    token = tokens[index]
    display = token.meta["display"]
    html = env["typeset"] and _mathml(token.content, display=display)
    html = html or f"<code>{escape(token.markup)}</code>"
    return f'<span class="formula" tabindex="0" dir="ltr">{html}</span>' if display else html


def _mathml(tex: str, *, display: bool) -> str:
    """Empty if the formula is not understood."""
    from math_core import LatexError

    # TeX would drop the rest of the line as a comment, and join lines outside an environment.
    tex = re.sub(r"(?<!\\)%", r"\\%", tex.strip())
    if "\\\\" in tex and r"\begin" not in tex:
        tex = rf"\begin{{gathered}}{tex}\end{{gathered}}"
    try:
        mathml = _converter().convert_with_local_state(tex, displaystyle=display)
    except LatexError:
        return ""
    # Pages allow no inline styles. prose.css has rules for those that align and rule a table.
    return re.sub(r"(<[^<>]* )style=", r"\1data-style=", mathml)


@cache
def _converter() -> "LatexToMathML":
    from math_core import LatexToMathML

    return LatexToMathML(annotation=True, allow_unreliable_rendering=True, fancy_error=False)

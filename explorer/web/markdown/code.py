"""Code in colour. Some lexers take minutes over some inputs, so only a worker calls this."""

from collections.abc import Callable
from functools import cache, lru_cache
from html import escape

_HIGHLIGHTED_CHARACTERS = 30_000


def highlight(code: str, language: str) -> str:
    if language not in _languages() or len(code) > _HIGHLIGHTED_CHARACTERS:
        return escape(code)
    # A streaming tail is drawn again for every few characters, but its whole lines stay the same.
    whole_lines = code[: code.rfind("\n") + 1]
    return _coloured(whole_lines, language) + escape(code[len(whole_lines) :])


@lru_cache(maxsize=32)
def _coloured(code: str, language: str) -> str:
    return _highlighter(language)(code)


@cache
def _highlighter(language: str) -> Callable[[str], str]:
    import pygments
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers import get_lexer_by_name

    lexer = get_lexer_by_name(language, stripnl=False, ensurenl=False)
    formatter = HtmlFormatter(nowrap=True, classprefix="t-")
    return lambda code: pygments.highlight(code, lexer, formatter)


@cache
def _languages() -> frozenset[str]:
    """The names that Pygments knows. Asking it for another scans every package for plugins."""
    from pygments.lexers import get_all_lexers

    return frozenset(name for _, names, *_ in get_all_lexers(plugins=False) for name in names)

"""Telling what the user wrote in a request from what they pasted: output, or another's words."""

import re
from collections.abc import Iterator

BULLET = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+")

_END_LINES = 1000
"""Further than this from both ends of a request, nothing was typed."""
_FENCED = re.compile(r"```.*?```", re.DOTALL)
_WRAPPED = re.compile(r"\n(?<=[^\n]{59}[a-z,]\n) *(?=[a-z]+ )")
_MARKUP = re.compile(r"\s*(?:[>|#{}<]|//|\[[^ x]|\S+:\d+)|.*(?:--help.? for|for more information)")
_OUTPUT = re.compile(
    r"""\s*+(?:[$❯➜⏺⎿]\s|(?:error|warning|hint|fatal|panic|remote):|npm\ (?:ERR!|WARN|error|warn)
      | \w*(?:Error|Exception|[a-z]Warning):|Traceback\ |(?:---\ )?FAIL(?:ED)?\b|E\ {3}|time=
      | \[?(?:TRACE|DEBUG|INFO|WARN|ERROR|FATAL)\b|\[?(?:\d{4}-\d\d-\d\d[T\ ])?\d\d:\d\d:\d\d)""",
    re.VERBOSE,
)
_BEFORE_OUTPUT = re.compile(r"(?i)\b(?:logs?|output|errors?|trace(?:back)?|prints)\s*:\s*$")
_BEFORE_OTHERS_WORDS = re.compile(
    r"""(?ix)(?!\W*(?:as|remember)\b)(?:(?!\b(?:i|we|my|our)\ (?:\w+\ )?(?:said|wrote)).){0,200}?
      \b(?:says|said|wrote|commented|reviewer(?:['’]s)?
      | (?:here['’]s|here\ is|got)\ \w+\ (?:\w+\ )?review
      | (?:review|comments?|feedback|findings)\ (?:from|by)\ (?!me\b)\S+)\b[^:.]{0,40}:(?!\S)"""
)
_FIRST_QUOTATION = re.compile(r'\A(?:["“][^"”]*["”]|.*?(?:[.!?] |$))')
_ORDER = re.compile(
    r"(?i)(?:(?:please|and|but|also),? )*(?:never|always|do not|don['’]?t|from now)"
)


def own_lines(request: str) -> Iterator[str]:
    """Output lasts until a blank line; another's words go on through lists and indented text."""
    lines = _WRAPPED.sub(" ", _FENCED.sub("\n", request)).rstrip().split("\n")
    if len(lines) > 2 * _END_LINES:
        lines[_END_LINES:-_END_LINES] = [""]
    pasted, has_begun, after_blank = "", False, False
    for number, line in enumerate(lines, 1):
        if not line.strip():
            after_blank = True
            continue
        goes_on = pasted == "words" and (line[0].isspace() or BULLET.match(line))
        if after_blank and has_begun and not goes_on:
            pasted = ""
        after_blank = False
        if pasted or _OUTPUT.match(line):
            # People also type straight on under what they pasted.
            if pasted == "output" and number == len(lines) and _ORDER.match(line):
                yield line
            pasted, has_begun = pasted or "output", True
        elif ":" in line and (opening := _BEFORE_OTHERS_WORDS.match(line)):
            rest = line[opening.end() :].strip()
            yield from (opening[0], _FIRST_QUOTATION.sub("", rest))
            pasted, has_begun = "" if rest else "words", False
        else:
            yield line
            following = "".join(lines[number : number + 2])
            if _BEFORE_OUTPUT.search(line[-40:]) and not BULLET.match(following):
                pasted, has_begun = "output", False


def is_markup(line: str) -> bool:
    """It is code, a table, a quotation or a program's help, whatever stands around it."""
    return bool(_MARKUP.match(line))

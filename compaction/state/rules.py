"""Finding the user's standing rules and corrections in a request, by their wording."""

import re
from collections.abc import Iterator

_LONG_REQUEST = 1500
"""In characters. Most of a longer one is pasted, so only firm wording counts in it."""
_LONGEST_RULE = 400

_CLAUSE = (
    r"(?:^|[,:;(—–*]|\s-\s|\b(?:please|pls|and|but|also|just|so|then|ok|okay|oh|let's|lets"
    r"|(?:you|we)(?:\ (?:should|can|may|need\ to))?(?=\ (?:never|always|only)))\s)\s*"
)
_FIRM = re.compile(
    rf"""{_CLAUSE}(?:
        never(?!\ mind)|always|under\ no|on\ no\ account|no\ more|avoid
      | (?:do\ not|don['’]?t)(?!\ (?:know|think|see|understand|worry|have|get|remember|care))
    )\b
    | \b(?:from\ now\ on|going\ forward|in\ (?:the\ )?future|at\ all\ times|at\ any\ point
        | must\ (?:not|never|always|stay|remain)|mustn['’]t|(?:you|we)\ must|off[\ -]limits
        | should\ (?:never|always)|(?:is|are)\ (?:forbidden|not\ allowed)|not\ allowed\ to
        | without\ (?:asking|my|checking\ with)|ask\ (?:me\ )?(?:first|before)
        | I\ (?:do\ not|don['’]?t|never)\ want|I\ (?:already\ )?told\ you)\b
    | \b(?:rules?|important|constraints?|remember|requirement)\**:\**\ +\w
    | \b(?:niemals|jamais|nunca|никогда|нельзя)\b|不要|禁止|必须|不得|ないで|必ず""",
    re.IGNORECASE | re.VERBOSE,
)
_MILD = re.compile(
    rf"""{_CLAUSE}(?:only|stop|make\ sure|be\ sure|ensure|remember|prefer|stick\ (?:to|with)
        | keep(?!\ going)|leave|use|no\ (?:new|extra)|whenever|every\ time|before\ you)\b
    | ^(?:no|nope|actually|wrong)\b[,.:!]?\ \w+\ \w
    | \b(?:must|should\ not|shouldn['’]t|(?:has|have|needs?)\ to\ (?:stay|remain)|instead
        | rather\ than|I(?:\ would|['’]d)?\ (?:prefer|rather)|I\ (?:said|meant?)
        | I\ don['’]?t\ like)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_LASTING = re.compile(r"(?i)\b(?:never|always|from now on|going forward|in (?:the )?future)\b")
_FENCED = re.compile(r"```.*?```", re.DOTALL)
_PASTED_LINE = re.compile(r"\s*(?:[>|$❯⏺⎿#{}<]|//|\[[^ x]|\S+:\d+|(?:error|warning|hint|fatal):)")
_BULLET = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\.\.)(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])")
_RULES_HEADING = re.compile(
    r"(?i)[#*\s]*(?:\w+ ){0,2}(?:rules|constraints|conventions|guidelines)(?: \w+){0,3}[:*\s]*"
)
_WRAPPED = re.compile(r"(?<=[^\n]{59}[a-z,])\n *(?=[a-z]+ )")


def rules_in(request: str) -> list[str]:
    """Sentences of the request, word for word."""
    rules = []
    for sentence, is_listed in _sentences(request):
        found = _FIRM.search(sentence)
        if not found and len(request) <= _LONG_REQUEST:
            found = _MILD.search(sentence)
        if sentence.endswith("?") and not (found and _LASTING.search(found[0])):
            continue
        if (found or is_listed) and (len(sentence.split()) > 1 or not sentence.isascii()):
            rules.append(_around(sentence, found.start() if found else 0))
    return rules


def is_firm(rule: str) -> bool:
    """It is worded as a ban or a duty, rather than as a preference or a correction."""
    return bool(_FIRM.search(rule))


def _sentences(request: str) -> Iterator[tuple[str, bool]]:
    """Each sentence of the user's own prose, and whether it is listed under a heading of rules."""
    under_heading = False
    for line in _WRAPPED.sub(" ", _FENCED.sub("\n", request)).split("\n"):
        if bullet := _BULLET.match(line):
            line = line[bullet.end() :]
        elif line.strip():
            under_heading = len(line) < 60 and bool(_RULES_HEADING.fullmatch(line))
        if bullet and under_heading:
            yield line.strip(), True
        elif not _PASTED_LINE.match(line):
            yield from ((sentence.strip(), False) for sentence in _SENTENCE_END.split(line))


def _around(sentence: str, position: int) -> str:
    """Of a run-on sentence, the stretch that holds the rule."""
    if len(sentence) <= _LONGEST_RULE:
        return sentence
    start = sentence.rfind(" ", 0, max(position - 60, 0)) + 1
    end = sentence.find(" ", start + _LONGEST_RULE, start + _LONGEST_RULE + 40)
    return sentence[start : end if end > 0 else start + _LONGEST_RULE + 40]

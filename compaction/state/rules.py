"""Finding the user's standing rules and corrections in a request, by their wording."""

import re
from collections.abc import Iterator
from functools import lru_cache

from compaction.state.pasted import BULLET, is_markup, own_lines

_LONG_REQUEST = 1500
"""In characters. Most of a longer one is pasted, so a mere hint does not count in it."""
_LONGEST_RULE = 400

# These are matched against lower case. An `order` counts only where it opens a clause.
_FIRM = re.compile(
    r"""\b(?:(?P<order>
          (?:never|always)(?!\ mind|\ \w+(?:[^e\W]ed|[^su\W]s)\b)
        | under\ no|on\ no\ account|no\ more|avoid
        | (?:do\ not|don['’]?t)(?!\ (?:know|think|see|understand|worry|have|get|remember|care)))\b
      | (?:from\ now\ on|going\ forward|in\ (?:the\ )?future|at\ all\ times|at\ any\ point
        | must\ (?:not|never|always|stay|remain)|mustn['’]t|(?:you|we)\ must|off[\ -]limits
        | should\ (?:never|always)|(?:is|are)\ (?:forbidden|not\ allowed)|not\ allowed\ to
        | without\ (?:asking|my|checking\ with)|ask\ (?:me\ )?(?:first|before)
        | i\ (?:do\ not|don['’]?t|never)\ want|i\ (?:already\ )?told\ you
        | niemals|jamais|nunca|никогда|нельзя)\b
      | (?:rules?|important|constraints?|remember|requirement)\**:\**\ +\w)""",
    re.VERBOSE,
)
_FIRM_WITHOUT_SPACES = re.compile("不要|禁止|必须|不得|ないで|必ず")
_DUTY = re.compile(
    r"""\b(?:(?P<order>only(?!\ \w+[^su\W]s\ (?:the|an?)\b)|make\ sure|be\ sure|remember
        | stick\ (?:to|with)|no\ (?:new|extra)
        | whenever|every\ time|before\ you|use(?=\ \S+,?\ (?:not|never|only|for\ all|everywhere)\b)
        | (?:keep|leave)(?=.{0,80}\b(?:alone|unchanged|untouched|compatible|as\ (?:it\ )?is)\b))
      | must|should\ not|shouldn['’]t|(?:has|have|needs?)\ to\ (?:stay|remain)
      | i(?:\ would|['’]d)?\ (?:prefer|rather))\b""",
    re.VERBOSE,
)
_HINT = re.compile(
    r"""\b(?:(?P<order>stop|ensure|prefer|keep(?!\ going)|leave|use(?!\ case))
      | instead|rather\ than|i\ (?:said|meant?|don['’]?t\ like))\b""",
    re.VERBOSE,
)
_CORRECTION = re.compile(
    r"(?:no(?:[,.:!]|(?= (?:i|we|just|let|use|not)))|(?:nope|actually|wrong)[,.:!]?) \w+ \w"
)
_CLAUSE_OPENING = re.compile(
    r"(?:^\**|[,:;(—–]\**|\s-\s|\b(?:please|pls|and|but|also|just|so|then|ok|okay|oh|let'?s)\s"
    r"|\b(?P<subject>you|we)(?: should| can| may| need to)?\s)\s*\Z"
)
_QUESTION = re.compile(r"(?i)\?$|^(?:would|is|are|does|why) (?:it|this|that|there)\b")
_LASTING_FAVOUR = re.compile(
    r"(?i)\b(?:can|could|would|will) (?:you|we)\b.{0,200}?"
    r"\b(?:never|always|from now on|going forward|in (?:the )?future)\b"
)
_QUOTATION = re.compile(r'(?<!\w)"\w[^"]{0,200}"|`[^`]{1,200}`|“[^”]{1,200}”')
_SENTENCE_END = re.compile(r"[.!?](?<!\.\.)(?<!e\.g\.)(?<!i\.e\.)\s+|[。！？]")
_RULES_HEADING = re.compile(
    r"(?i)[#*\s]*(?:\w+ ){0,2}(?:rules|constraints|conventions|guidelines)(?: \w+){0,3}[:*\s]*"
)


@lru_cache(maxsize=4096)
def rules_in(request: str) -> tuple[str, ...]:
    """Sentences of the request, word for word."""
    rules = []
    for sentence, is_listed in _sentences(request):
        lower = _own_words(sentence)
        position = _firm_wording(lower)
        if position is None:
            position = _wording(_DUTY, lower, in_clauses=len(request) <= _LONG_REQUEST)
        if position is None and len(request) <= _LONG_REQUEST:
            position = 0 if _CORRECTION.match(lower) else _wording(_HINT, lower)
        if position is None and not is_listed:
            continue
        is_question = _QUESTION.search(sentence) and not _LASTING_FAVOUR.search(sentence)
        if not is_question and (" " in sentence or not sentence.isascii()):
            rules.append(_around(sentence, position or 0))
    return tuple(rules)


def is_firm(rule: str) -> bool:
    """It is worded as a ban or a duty, rather than as a preference or a correction."""
    return _firm_wording(_own_words(rule)) is not None


def _own_words(sentence: str) -> str:
    """In lower case, with what it quotes filled in, such as an error's text."""
    return _QUOTATION.sub(lambda quoted: "x" * len(quoted[0]), sentence.lower())


def _firm_wording(lower: str) -> int | None:
    if not lower.isascii() and (found := _FIRM_WITHOUT_SPACES.search(lower)):
        return found.start()
    return _wording(_FIRM, lower)


def _wording(pattern: re.Pattern[str], lower: str, *, in_clauses: bool = True) -> int | None:
    """Where the sentence is first worded so. Without `in_clauses`, an order must open it."""
    for found in pattern.finditer(lower):
        if not found["order"]:
            return found.start()
        if not in_clauses and found.start() > len("also, please "):
            continue
        opening = _CLAUSE_OPENING.search(lower, max(found.start() - 20, 0), found.start())
        # "You always" gives an order; "we use" and "you don't" describe.
        if opening and (not opening["subject"] or found[0] in ("never", "always", "only")):
            return found.start()
    return None


def _sentences(request: str) -> Iterator[tuple[str, bool]]:
    """Each sentence of the user's own prose, and whether it is listed under a heading of rules."""
    under_heading = False
    for line in own_lines(request):
        if bullet := BULLET.match(line):
            line = line[bullet.end() :]
        elif line.strip():
            under_heading = len(line) < 60 and bool(_RULES_HEADING.fullmatch(line))
        if bullet and under_heading:
            yield line.strip(), True
        elif not is_markup(line):
            sentences = _SENTENCE_END.sub("\\g<0>\n", line).split("\n")
            yield from ((sentence.strip(), False) for sentence in sentences)


def _around(sentence: str, position: int) -> str:
    """Of a run-on sentence, the stretch that holds the rule."""
    if len(sentence) <= _LONGEST_RULE:
        return sentence
    start = sentence.rfind(" ", 0, max(position - 60, 0)) + 1
    end = sentence.find(" ", start + _LONGEST_RULE, start + _LONGEST_RULE + 40)
    return sentence[start : end if end > 0 else start + _LONGEST_RULE + 40]

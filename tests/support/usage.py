"""A Claude Code session whose counts are those of a provider with a cache."""

from datetime import UTC, datetime, timedelta

from tests.support.transcripts import ClaudeLog, tool_use

MODEL = "claude-sonnet-4-5"
READ, WRITE, OUTPUT = 0.30e-6, 3.75e-6, 15e-6
"""Its list prices a token."""
OPENING = 10_000
"""The tokens of the system prompt and the tools, which are not in the file."""


class BilledLog(ClaudeLog):
    """Each call is billed for all the text so far, at three characters a token."""

    def __init__(self, *args, at=None, **kwargs):
        super().__init__(*args, **kwargs)
        self.now = at or datetime.now(UTC) - timedelta(hours=12)
        self.size, self.cached = OPENING, 0
        self.prompts = []

    def line(self, type, **fields):
        self.now += timedelta(seconds=1)
        return super().line(type, timestamp=self.now.isoformat(), **fields)

    def user(self, content, **fields):
        self.size += len(content if isinstance(content, str) else content[0]["content"]) // 3 + 5
        return super().user(content, **fields)

    def reply(self, *blocks, model=MODEL, tokens=30, **fields):
        super().reply(*blocks, **fields)
        usage = {
            "input_tokens": 0,
            "cache_read_input_tokens": self.cached,
            "cache_creation_input_tokens": self.size - self.cached,
            "output_tokens": tokens,
        }
        self.lines[-1]["message"] |= {"model": model, "usage": usage}
        self.prompts.append(self.size)
        self.size, self.cached = self.size + tokens, self.size
        return self

    def use(self, tool, output, **input):
        call = f"toolu-{len(self.lines)}"
        return self.reply(tool_use(call, tool, **input)).result(call, output)

    def lose_cache(self, *, minutes=0):
        self.now += timedelta(minutes=minutes)
        self.cached = 0
        return self

    def compact(self, summary):
        self.size = self.cached = OPENING
        return super().compact(summary)


def source_code(name, lines=100):
    return "".join(f"def {name}_{n}(items): return sum(items)\n" for n in range(lines))


def wasteful_log(*args, **kwargs):
    """Three Beats: a file read three times, a long log, and a break after a pause."""
    log = BilledLog(*args, **kwargs).user("Fix the cart")
    for _ in range(3):
        log.use("Read", source_code("cart"), file_path="/home/ada/shop/cart.py")
    log.reply("It rounds twice.").user("Run the tests")
    log.use("Bash", "a test went by\n" * 8000, command="pytest -v").reply("They pass.")
    log.lose_cache(minutes=30).user("Now the tax")
    for number in range(12):
        log.use("Bash", "ok", command=f"touch tax-{number}")
    return log.reply("Tax is 19%.")

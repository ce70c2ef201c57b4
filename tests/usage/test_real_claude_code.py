import pytest

from explorer.transcripts.registry import read_file
from explorer.usage.session_report import SessionReport

pytestmark = [pytest.mark.coding_tool, pytest.mark.slow]


def test_its_record_of_the_request_leaves_next_to_nothing_unexplained(coding_tool, provider):
    claude = coding_tool("claude-code")
    (claude.project / "CLAUDE.md").write_text("Run the tests before you commit.\n" * 60)
    provider.queue(claude.shell("seq 1 2000"), "It counts.")
    claude.ask("What does seq do?")

    report = SessionReport.of(read_file(claude.sessions()[0]))

    tree = report.context.tree
    shares = {part.label: part.tokens / tree.tokens for part in tree.children}
    assert shares.get("Not in the transcript", 0) < 0.03
    assert min(shares["System prompt"], shares["Tool definitions"]) > 0.05
    assert "CLAUDE.md" in [each.name for each in report.costliest]
    assert "never called" in report.waste[0].detail

import subprocess
import sys

from tests.support.transcripts import ClaudeLog

SCRIPT = """
import asyncio, sys
from explorer.transcripts.subjects import Subject
print(asyncio.run(Subject.of_file(sys.argv[1]).compact("ledger")).text)
assert "django" not in sys.modules
"""


def test_a_file_is_compacted_without_django_or_a_data_folder(scratch_home):
    path = ClaudeLog().turn("Mend the cart", "It is long. " * 900).turn("And the tax").write()
    assert "Mend the cart" in subprocess.check_output(
        [sys.executable, "-c", SCRIPT, path], text=True
    )
    assert not (scratch_home / "data").exists()

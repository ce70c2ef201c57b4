"""The conversations in the zip that ChatGPT or Claude.ai sends. They may be in parts."""

import re
import zipfile
from pathlib import Path

CONVERSATIONS = re.compile(r"(?:.*/)?conversations(?:-\d+)?\.json")


def is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in (b"PK\3\4", b"PK\5\6")


def conversation_files(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    found = (member for member in archive.infolist() if CONVERSATIONS.fullmatch(member.filename))
    return sorted(found, key=lambda member: member.filename)


def zipped_size(path: Path) -> int:
    """The unpacked size of a zip's conversations; 0 for any other file."""
    try:
        with zipfile.ZipFile(path) as archive:
            return sum(member.file_size for member in conversation_files(archive))
    except (OSError, zipfile.BadZipFile):
        return 0

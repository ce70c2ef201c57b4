"""Writing a file so that a reader sees the old content or the new, never a part."""

import secrets
from pathlib import Path


def write_atomically(path: Path, content: bytes, *, private: bool = False) -> None:
    """A `private` file can be read only by its owner, from its first byte on."""
    draft = path.with_name(f".{secrets.token_hex(8)}.draft")
    try:
        if private:
            draft.touch(mode=0o600)
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

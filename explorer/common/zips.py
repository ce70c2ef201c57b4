"""The check that a zip from outside passes before anything in it is unpacked."""

import zipfile
from collections.abc import Sequence

from explorer.common import limits


def zip_fault(members: Sequence[zipfile.ZipInfo], file_bytes: int | None = None) -> str:
    """Why these may not be unpacked; empty if they may. `file_bytes` also limits each one.

    The stated sizes can be trusted: `zipfile` stops there, for the two methods that are let in.
    """
    for member in members:
        if member.flag_bits & 1:
            return f"{member.filename} is locked with a password."
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            return f"{member.filename} is packed by a method other than Deflate."
        if file_bytes and member.file_size > file_bytes:
            return _past(f"{member.filename} unpacks", member.file_size, file_bytes)
    size = sum(member.file_size for member in members)
    return _past("It unpacks", size, limits.UNZIPPED_BYTES) if size > limits.UNZIPPED_BYTES else ""


def _past(what: str, size: int, limit: int) -> str:
    return (
        f"{what} to {-(-size // limits.MIB):,} MiB, and the limit is {limit // limits.MIB:,} MiB."
    )

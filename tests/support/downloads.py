"""Programs that the tests install for themselves, once, in a cache outside the checkout."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock

# Found on import, before a test is given its scratch HOME.
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "context-explorer-tests"


def installed(name, install):
    """The cache's folder of this name, which `install(folder)` fills the first time."""
    folder = CACHE / name
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / f"{name}.lock"):
        if not (folder / "installed").exists():
            install(folder)
            (folder / "installed").touch()
    return folder


def from_conda_forge(name, spec):
    def install(prefix):
        with ThreadPoolExecutor() as pool:  # The caller may be inside an event loop.
            pool.submit(asyncio.run, _solve_and_install(spec, prefix)).result()

    return installed(name, install)


async def _solve_and_install(spec, prefix):
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        [spec],
        gateway=rattler.Gateway(cache_dir=CACHE / "repodata"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=CACHE / "packages", show_progress=False)

import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.server import Server

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
def test_the_wheel_serves_pages_and_their_files_outside_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    [wheel] = tmp_path.glob("*.whl")
    target = tmp_path / "installed"
    venv.create(target, symlinks=sys.platform != "win32")
    paths = sysconfig.get_paths("venv", vars={"base": target, "platbase": target})
    pip = [sys.executable, "-m", "pip", "--python", target, "install", "--no-index", "--no-deps"]
    subprocess.run([*pip, wheel], check=True)
    # This lends it the dependencies but not the checkout: .pth files are not followed in turn.
    lent = {sysconfig.get_path("purelib"), sysconfig.get_path("platlib")}
    Path(paths["purelib"], "dependencies.pth").write_text("\n".join(lent))

    with Server(tmp_path / "home", command=[Path(paths["scripts"], "context-explorer")]) as server:
        where = server.run("shell", "-v0", "-c", "import explorer; print(explorer.__file__)").stdout
        assert Path(where.strip()).is_relative_to(target)
        for path in ("/", "/explorations/", "/admin/"):
            page = server.client.get(path).raise_for_status().text
            files = re.findall(r'"(/static/[^"]+)"', page)
            assert files
            for file in files:
                server.client.get(file).raise_for_status()

import os
import subprocess
import sys

import pytest

_MAKE_THE_FOLDER = """
from explorer.common import data_folder, startup
startup.configure()
data_folder.data_dir().mkdir()
from explorer.providers.catalog import setting
assert setting("NAME") == "mod" + chr(232) + "le"
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Its environment is always Unicode")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_accent_in_the_env_file_survives_an_ascii_locale(tmp_path, encoding):
    (tmp_path / ".env").write_text("CONTEXT_EXPLORER_DIR=données\nNAME=modèle", encoding)
    env = {"HOME": tmp_path, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}

    subprocess.run([sys.executable, "-c", _MAKE_THE_FOLDER], cwd=tmp_path, env=env, check=True)

    assert sorted(os.listdir(bytes(tmp_path))) == [b".env", "données".encode()]  # noqa: PTH208

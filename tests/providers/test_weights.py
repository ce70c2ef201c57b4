"""Finding and downloading weights, from a hub of our own on loopback."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from compaction.context.model import ModelError
from explorer.providers.local.weights import choose_gguf, find_weights

WEIGHTS = b"GGUF" + bytes(range(256)) * 400


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        content = self._file()
        self._begin(200, len(content), ETag=hashlib.sha256(content).hexdigest())

    def do_GET(self):
        if self.path.startswith("/api/"):
            files = self.server.repos.get(self.path.removeprefix("/api/models/").split("?")[0])
            listing = {"id": "a/b", "siblings": [{"rfilename": name} for name in files or ()]}
            content = json.dumps(listing).encode()
            self._begin(200 if files else 404, len(content))
            self.wfile.write(content)
            return
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if self.server.ranges else 0
        self.server.starts.append(start)
        content = self._file()[start:]
        self._begin(206 if start else 200, len(content))
        self.wfile.write(self.server.faults.pop()(content) if self.server.faults else content)

    def _file(self):
        repo, _, rest = self.path[1:].partition("/resolve/")
        return self.server.repos[repo][rest.partition("/")[2]]

    def _begin(self, status, length, **headers):
        self.send_response_only(status)
        for name, value in {"Content-Length": length, "X-Repo-Commit": "0" * 40, **headers}.items():
            self.send_header(name, value)
        self.end_headers()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    from huggingface_hub import hf_api

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.repos = {"maker/tiny": {"tiny-Q4_K_M.gguf": WEIGHTS}}
        server.starts, server.faults, server.ranges = [], [], True
        url = f"http://127.0.0.1:{server.server_port}"
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(hf_api.api, "endpoint", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def find(name="maker/tiny"):
    return find_weights(name, lambda *progress: None)


def test_a_download_shows_progress_and_happens_once(hub):
    seen = []
    weights = find_weights("maker/tiny", lambda *progress: seen.append(progress))
    assert weights.read_bytes() == WEIGHTS
    assert (seen[0][0], seen[0][2]) == ("Downloading maker/tiny…", len(WEIGHTS))
    hub.repos.clear()
    assert find() == weights


@pytest.mark.parametrize("ranges", [True, False])
def test_a_download_cut_short_resumes_and_is_never_used_half(hub, tmp_path, ranges):
    hub.faults, hub.ranges = [lambda content: content[:30000]], ranges
    with pytest.raises(ModelError, match="resumes where it stopped"):
        find()
    assert not list(tmp_path.rglob("*.gguf"))
    assert find().read_bytes() == WEIGHTS
    assert hub.starts == [0, 30000 if ranges else 0]


def test_a_damaged_download_is_thrown_away(hub):
    hub.faults = [lambda content: content[::-1]]
    with pytest.raises(ModelError, match="damaged"):
        find()
    assert find().read_bytes() == WEIGHTS


def test_the_publishers_gguf_twin_is_used(hub):
    hub.repos = {"maker/big": {"model.safetensors": b""}, "maker/big-GGUF": {"a.gguf": WEIGHTS}}
    assert find("maker/big").read_bytes() == WEIGHTS


def test_a_model_that_cannot_be_converted_is_refused_before_its_weights(hub):
    small = dict.fromkeys(["config.json", "tokenizer.json", "tokenizer_config.json"], b"{}")
    hub.repos = {"maker/big": {**small, "model.safetensors": WEIGHTS}}
    with pytest.raises(ModelError, match="Name a repository that holds a GGUF"):
        find("maker/big")
    assert len(hub.starts) == 3


@pytest.mark.parametrize("name", ["maker/absent", "maker/tiny:Q2_K", "a/b.gguf", "../x", "x"])
def test_a_wrong_name_says_how_to_write_one(hub, name):
    with pytest.raises(ModelError, match=r"Check the name|Write local/") as raised:
        find(name)
    assert raised.value.kind == "missing-model"


def test_a_quantisation_is_chosen_with_all_its_shards():
    shards = [f"m-Q4_K_M-0000{n}-of-00002.gguf" for n in (1, 2)]
    files = ["README.md", "a-mmproj-Q4_K_M.gguf", "m-BF16.gguf", "m-Q8_0.gguf", *shards]
    assert choose_gguf(files, "") == shards
    assert choose_gguf(files, "q8_0") == ["m-Q8_0.gguf"]
    assert choose_gguf(files, "f16") == []


@pytest.mark.parametrize(
    "helper",
    [
        *(f"{kind}-m-Q8_0.gguf" for kind in ("mtp", "dflash", "eagle3", "dspark")),
        *("MTP/m-Q8_0.gguf", "m-eagle3-Q8_0.gguf", "imatrix.gguf", "a.imatrix.gguf"),
    ],
)
def test_a_draft_or_helper_is_never_chosen_over_the_model(helper):
    assert choose_gguf([helper, "z-MXFP4.gguf"], "") == ["z-MXFP4.gguf"]
    assert choose_gguf([helper, "z-MXFP4.gguf"], "q8_0") == []


@pytest.mark.parametrize("model", ["m-MTP-Q4_K_M.gguf", "m-Q4_K_M-imatrix.gguf"])
def test_a_model_that_is_only_named_after_a_helper_is_chosen(model):
    assert choose_gguf(["imatrix.gguf", "mtp-m-Q4_K_M.gguf", model], "") == [model]


def test_a_draft_that_was_chosen_earlier_is_replaced(hub):
    weights = find()
    weights.rename(weights.with_name("mtp-tiny.gguf"))
    weights.with_name("chosen.txt").write_text("mtp-tiny.gguf")
    assert find() == weights

"""A first run that was interrupted, against a hub on this machine."""

import hashlib
import json
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest
import transformers
from huggingface_hub import constants

from vera_retriever.errors import ModelError
from vera_retriever.model import loading
from vera_retriever.model.checkpoint import Checkpoint
from vera_retriever.model.text import CrossEncoder, Embedder

pytestmark = pytest.mark.model

NAME, COMMIT = "owner/model", "c" * 40
WORDS = "the ferry Ferry left at noon and came back in the evening with forty cars".split()


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        path, files = self.path.partition("?")[0], self.server.files
        if path.endswith(f"/tree/{COMMIT}"):
            tree = [{"type": "file", "path": n, "size": len(b), "oid": etag(b)} for n, b in files.items()]
            body = json.dumps(tree).encode()
        else:
            body = files.get(path.rpartition("/")[2]) if "/resolve/" in path else None
        self.send_response(403 if self.server.refuses else 404 if body is None else 200)
        if body is None and not self.server.refuses:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", etag(body or b""))
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body or b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


def etag(content):
    return hashlib.sha1(content).hexdigest()


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.refuses = [], False
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(huggingface_hub.hf_api.api, "endpoint", url)
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def cache_only(hub, tmp_path_factory, monkeypatch):
    """Put a folder's model on the hub, and only the named files of it in a new cache."""

    def fill(folder, names):
        hub.files = {path.name: path.read_bytes() for path in folder.iterdir()}
        cache = tmp_path_factory.mktemp("hub")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache))
        for name in names:
            huggingface_hub.hf_hub_download(NAME, name)

    return fill


def test_a_mirrors_endless_time_out_does_not_stop_a_download(hub, tmp_path, monkeypatch):
    hub.files = {"config.json": b'{"model_type": "bert"}'}
    settings = {"HF_ENDPOINT": constants.ENDPOINT, "HF_HOME": tmp_path, "HF_HUB_ETAG_TIMEOUT": 1_500_000_000}
    for name, value in settings.items():
        monkeypatch.setenv(name, str(value))
    code = f"from vera_retriever.model.checkpoint import Checkpoint as C; print(C.find({NAME!r}).model_type)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "bert\n"


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    tokens = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS])
    vocabulary = {token: number for number, token in enumerate(tokens)}
    transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(folder)
    shape = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    config = transformers.BertConfig(vocab_size=len(tokens), num_labels=1, initializer_range=1.0, **shape)
    transformers.BertForSequenceClassification(config).save_pretrained(folder)
    return folder


def embed(name):
    return Embedder(str(name), "cpu").embed_query("Ferry left at noon").tolist()


def score(name):
    return CrossEncoder(str(name), "cpu").score("the Ferry", ["left at noon"]).tolist()


def prompt(name):
    loading._loaded.clear()
    model = loading.load_model(name, "cpu", "float32")
    reading = model.read([model.prompter.question("Why?", after_pages=False).segment])
    return reading.logits.tolist(), model.stop_tokens, model.family.image_size(595, 842, 256)


@pytest.fixture(params=[embed, score, prompt], ids=lambda use: use.__name__)
def case(request, bert, tiny_folder, monkeypatch):
    monkeypatch.setattr(loading, "_loaded", {})
    return request.param, tiny_folder("idefics3") if request.param is prompt else bert


def test_any_missing_file_is_fetched_and_then_no_network_is_needed(case, cache_only, hub):
    use, folder = case
    whole, names = use(folder), {path.name for path in folder.iterdir()}
    for cached in [set(), {"config.json", "tokenizer_config.json"}, *(names - {name} for name in names)]:
        cache_only(folder, cached)
        assert use(NAME) == whole, cached
        assert {path.name for path in Checkpoint.find(NAME).folder.iterdir()} == names
    hub.requests.clear()
    assert use(NAME) == whole and not hub.requests


def test_without_the_hub_a_whole_model_loads_and_a_partial_one_is_refused(case, cache_only, hub):
    use, folder = case
    names = {path.name for path in folder.iterdir()}
    cache_only(folder, names)
    hub.refuses = True
    assert use(NAME) == use(folder)
    (Checkpoint.find(NAME).folder / "tokenizer.json").unlink()
    with pytest.raises(ModelError, match=NAME):
        use(NAME)


def test_a_file_that_the_hub_once_listed_is_not_done_without(bert, cache_only, hub):
    cache_only(bert, [])
    embed(NAME)
    missing = Checkpoint.find(NAME).folder / "tokenizer_config.json"
    missing.resolve().unlink()
    hub.refuses = True
    with pytest.raises(ModelError, match="partly downloaded"):
        embed(NAME)


def test_a_folder_without_its_vocabulary_is_refused(bert, tmp_path):
    folder = shutil.copytree(bert, tmp_path / "copy")
    (folder / "tokenizer.json").unlink()
    with pytest.raises(ModelError, match="has no vocabulary"):
        embed(folder)

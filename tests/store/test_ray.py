import tempfile

import psutil
import pytest

from tests.model.tiny import save_tiny
from tests.store.servers import free_ports, ray_cluster
from vera_retriever import SAMPLE_PDF, UsageError, VERAError, VERAIndex
from vera_retriever.indexing import adding
from vera_retriever.indexing.adding import AddError
from vera_retriever.model.text import load_embedder
from vera_retriever.store import Store


@pytest.fixture(scope="module")
def cluster():
    # Ray's socket paths must be short, which pytest's folders are not.
    with tempfile.TemporaryDirectory() as folder, ray_cluster(folder) as cluster:
        yield cluster


def busy_workers(cluster):
    raylets = [node.all_processes["raylet"][0].process.pid for node in cluster.list_all_nodes()]
    children = [child for pid in raylets for child in psutil.Process(pid).children()]
    return [child for child in children if "".join(child.cmdline()).startswith("ray::_call")]


def everything_in(index):
    question = "How many passengers did the ferries carry?"
    vector = load_embedder(index.settings.embedder).embed_query(question)
    with Store(index.path, embedder=None).read() as snapshot:
        documents = [(record, snapshot.pages(record.id)) for record in snapshot.documents()]
        return documents, snapshot.search(question, vector, 50)


@pytest.mark.model
def test_a_cluster_that_loses_a_worker_builds_the_same_index(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(adding, "BATCH_DOCUMENTS", 1)
    (folder := tmp_path / "files").mkdir()
    (folder / "bad.pdf").touch()
    for number in range(12):
        (folder / f"{number}.txt").write_text(f"Ferry {number} carried {number * 70} passengers. " * 30)
    settings = {"model": save_tiny("qwen3_vl", tmp_path / "model"), "heads": [(1, 0)], "resolution": 128}
    killed = []

    def kill_a_worker(stage, done, total):
        if stage == "Reading on the cluster" and not killed and (busy := busy_workers(cluster)):
            busy[0].kill()
            killed.append(done)

    def build(name, ray):
        monkeypatch.setenv("VERA_CACHE", str(tmp_path / name))
        index = VERAIndex(progress=kill_a_worker, **settings)
        with pytest.raises(AddError, match=r"bad\.pdf") as raised:
            index.add([folder, SAMPLE_PDF], metadata={"year": 2024}, ray=ray, warm=True)
        features = sorted(file.relative_to(tmp_path / name) for file in (tmp_path / name).glob("*/*/*"))
        assert ("model" in vars(index.models.encoder)) == (ray is None)
        return raised.value.added, everything_in(index), features

    spread, local = build("spread", cluster.address), build("local", None)
    assert killed and killed[0] < 14
    assert spread == local
    assert len(local[2]) == 15


@pytest.mark.model
def test_reading_tasks_keep_off_the_gpu(cluster):
    # No machine has this GPU, so a worker that reached for it would fail.
    with VERAIndex(device="cuda:99", attention=False) as index:
        assert index.add(SAMPLE_PDF, ray=cluster.address)[0].pages == 3


@pytest.mark.parametrize("address", ["", "local", "127.0.0.1", "127.0.0.1:port"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(UsageError, match="HOST:PORT"):
        VERAIndex().add(SAMPLE_PDF, ray=address)


def test_an_address_where_nothing_listens_fails_at_once():
    with pytest.raises(VERAError, match="No Ray cluster answers"):
        VERAIndex().add(SAMPLE_PDF, ray=f"127.0.0.1:{free_ports(1)[0]}")

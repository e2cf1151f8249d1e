import shutil

import pytest
from obstore.store import S3Store
from pyarrow.fs import S3FileSystem

from tests.store.made_up import add, entry, matches, open_store, search, sources
from tests.store.servers import SECRET, s3_server
from tests.store.test_safety import race_writers, search_beside_a_writer
from vera_retriever import StoreError, VERAError
from vera_retriever.store import document_id, locks
from vera_retriever.store.folder import Folder

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("weed"), reason="SeaweedFS is not installed"),
]


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as options:
        yield options


@pytest.fixture
def uri(tmp_path):
    return f"s3://indexes/{tmp_path.name}"


def objects(uri, options):
    config = {name: value for name, value in options.items() if name != "allow_http"}
    return S3Store.from_url(uri, client_options={"allow_http": True}, **config)


def contents(bucket):
    return {item["path"]: bytes(bucket.get(item["path"]).bytes()) for item in bucket.list().collect()}


def test_a_bucket_gives_what_a_folder_does_and_erases_as_well(uri, options, tmp_path):
    stores = open_store(uri, storage_options=options), open_store(tmp_path)
    for store in stores:
        add(store, entry("a", "oak elm", "ash"), entry("b", "oak", metadata={"n": 1}), entry("c", "zqxjk"))
        add(store, entry("a", "oak yew"))
    assert any(b"zqxjk" in data for data in contents(objects(uri, options)).values())
    for store in stores:
        store.delete(document_id("c"))
    assert not any(b"zqxjk" in data for data in contents(objects(uri, options)).values())
    reopened = open_store(uri, storage_options=options, create=False)
    assert search(reopened, "oak") == search(stores[1], "oak")
    assert sources(reopened, {"n": 1}) == ["b"]
    with reopened.read() as snapshot:
        assert snapshot.pdf(document_id("a")) == b"oak yew"


def test_a_prefix_that_is_not_an_index_is_left_alone(uri, options):
    with pytest.raises(StoreError, match="There is no index"):
        open_store(uri, storage_options=options, create=False)
    objects(uri, options).put("thesis.pdf", b"mine")
    with pytest.raises(StoreError, match="not an index"):
        open_store(uri, storage_options=options)
    assert contents(objects(uri, options)) == {"thesis.pdf": b"mine"}


def test_a_folder_made_in_a_console_is_empty(uri, options):
    console = S3FileSystem(
        access_key=options["access_key_id"],
        secret_key=SECRET,
        region=options["region"],
        endpoint_override=options["endpoint"],
    )
    console.create_dir(uri.removeprefix("s3://"))
    assert [item["size"] for item in objects(uri, options).list().collect()] == [0]
    with pytest.raises(StoreError, match="There is no index"):
        open_store(uri, storage_options=options, create=False)
    store = open_store(uri, storage_options=options)
    console.create_dir(uri.removeprefix("s3://") + "/pdfs")
    add(store, entry("a", "oak"))
    assert matches(store, "oak") == ["oak"]


def test_an_emptied_and_rebuilt_prefix_is_followed(uri, options):
    store, bucket = open_store(uri, storage_options=options), objects(uri, options)
    add(store, entry("old", "oak"))
    assert matches(store, "oak") == ["oak"]
    bucket.delete(list(contents(bucket)))
    with pytest.raises(StoreError, match=r"no index at .* any more"):
        sources(store)
    add(open_store(uri, storage_options=options), entry("new", "oak elm"))
    assert (sources(store), matches(store, "oak")) == (["new"], ["oak elm"])


def test_read_only_keys_search_past_damage_that_a_writer_mends(uri, options):
    add(open_store(uri, storage_options=options), entry("a", "oak"), entry("b", "oak elm"))
    reader, bucket = options | {"access_key_id": "reader"}, objects(uri, options)
    whole = search(open_store(uri, storage_options=reader), "oak", where={"source": "b"})
    torn = {name: data[:99] for name, data in contents(bucket).items() if "/_indices/" in name}
    for name, data in torn.items():
        bucket.put(name, data)
    assert search(open_store(uri, storage_options=reader), "oak", where={"source": "b"}) == whole
    assert torn and torn.keys() <= contents(bucket).keys()
    open_store(uri, storage_options=options)
    assert not torn.keys() & contents(bucket).keys()


@pytest.mark.parametrize("mistake", [{"secret_access_key": "wrong-secret"}, {"regoin": "us-east-1"}])
def test_bad_options_get_one_line_without_the_secret(uri, options, mistake):
    with pytest.raises(VERAError, match="Cannot open the index s3://") as raised:
        open_store(uri, storage_options=options | mistake)
    assert not any(part in str(raised.value) for part in ("\n", SECRET, "wrong-secret"))


def test_read_only_keys_can_search(uri, options):
    stored = entry("a", "oak")
    add(open_store(uri, storage_options=options), stored)
    store = open_store(uri, storage_options=options | {"access_key_id": "reader"})
    assert matches(store, "oak elm") == ["oak"]
    with pytest.raises(StoreError, match="Cannot change"):
        store.delete(stored.record.id)


def test_writers_share_a_bucket(uri, options, elsewhere):
    race_writers(uri, elsewhere, rounds=1, storage_options=options)


def test_readers_beside_a_writer(uri, options, elsewhere):
    search_beside_a_writer(uri, elsewhere, rounds=2, threads=2, storage_options=options)


def test_a_lease_lasts_while_its_holder_lives_and_no_longer(uri, options, monkeypatch):
    monkeypatch.setattr(locks, "LEASE_SECONDS", 2.0)
    store, bucket = open_store(uri, storage_options=options), objects(uri, options)
    folder = Folder(uri, options)
    folder.open(None, create=False)
    with locks.Locks(folder).writer() as confirm:
        bucket.put("locks/readers/1-killed", b"")
        with pytest.raises(TimeoutError), locks.Locks(folder).writer(timeout=3.5):
            pass
        bucket.put("locks/writer", b"a writer that took over and was killed")
        with pytest.raises(StoreError, match="took over"):
            confirm()
    add(store, entry("a", "oak"))
    store.delete(document_id("a"))
    assert not [name for name in contents(bucket) if name.startswith(("locks/readers", "locks/writer"))]

"""The vector databases' adapters on large inputs and bad setups, through the real clients and against fakes."""

import re
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import httpx
import numpy as np
import pytest

from openbook import Document, KnowledgeBase, OpenbookError
from openbook.errors import InputError
from openbook.stores.services.chroma import Chroma
from openbook.stores.services.pinecone import Pinecone
from openbook.stores.services.weaviate import Weaviate, endpoints
from openbook.stores.sql.log import ChunkRef, Position
from openbook.stores.sql.visible import Visible
from tests.support.chroma_cloud import ChromaCloud
from tests.support.fake_json_server import RefusedError
from tests.support.fake_pinecone import FakePinecone
from tests.support.fake_weaviate import FakeWeaviate
from tests.support.synthetic import Synthetic

NAME = "Openbook_test_1"
both = pytest.mark.parametrize("kind", ["pinecone", "weaviate"])


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened


@pytest.fixture
def serve(stack, monkeypatch):
    def start(kind, dimension=4, **options):
        fake = FakePinecone(dimension, **options) if kind == "pinecone" else FakeWeaviate(**options)
        for variable, value in stack.enter_context(fake).environment.items():
            monkeypatch.setenv(variable, value)
        return fake

    return start


@pytest.fixture
def connect(stack):
    def create(fake, dimension=4, timeout=30):
        kind, _, address = fake.vector_index.partition(":")
        adapter = {"chroma": Chroma, "pinecone": Pinecone, "weaviate": Weaviate}[kind]
        service = stack.enter_context(closing(adapter(address, timeout)))
        service.create(NAME, dimension)
        return service

    return create


@pytest.fixture
def complaint(tmp_path):
    """What a dense search says, after a write that must succeed whatever is wrong with the index."""

    def search(vector_index):
        with KnowledgeBase(tmp_path / "kb", embedder=Synthetic(4), vector_index=vector_index) as kb:
            assert kb.add([Document("a", "topic1 text")]).added == ["a"]
            with pytest.raises(OpenbookError, match="No document is lost") as raised:
                kb.search("topic1", mode="dense", rerank=False)
        return str(raised.value)

    return search


@pytest.fixture
def record_pauses(monkeypatch):
    """Call it to have this thread's sleeps skipped from then on, and their seconds listed."""

    def start():
        pauses, tester, real_sleep = [], threading.current_thread(), time.sleep

        def sleep(seconds):
            if threading.current_thread() is tester:
                pauses.append(seconds)
            else:
                real_sleep(seconds)

        monkeypatch.setattr(time, "sleep", sleep)
        monkeypatch.setattr("pinecone._internal.http_client._retry_sleep", sleep)
        return pauses

    return start


def fill(service, count, dimension=4):
    vectors = np.random.default_rng(0).standard_normal((count, dimension), np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    refs = [ChunkRef(n, 2 * n, n % 3) for n in range(count)]
    service.put(NAME, refs, vectors)
    service.set_position(NAME, Position(1, 1))
    return refs, vectors


@both
def test_more_chunks_than_any_call_takes(kind, serve, connect):
    service = connect(serve(kind))
    refs, vectors = fill(service, 10_500)
    assert sorted(service.refs(NAME)) == refs
    assert len(set(service.nearest(NAME, vectors[0], Visible(), 20_000))) == 10_000
    documents = list(range(3, 25_000))
    for chunk in (2, 7000, 10_499):
        assert chunk in service.nearest(NAME, vectors[chunk], Visible(documents=documents), 3)
    assert 1 not in service.nearest(NAME, vectors[1], Visible(documents=documents), 3)
    assert [chunk % 3 for chunk in service.nearest(NAME, vectors[0], Visible(audiences=[2]), 5)] == [2] * 5
    service.delete(NAME, range(1, 10_500))
    service.set_position(NAME, Position(2, 2))
    assert service.refs(NAME) == refs[:1]


@pytest.mark.parametrize(("kind", "count"), [("pinecone", 200), ("weaviate", 900)])
def test_wide_vectors_are_sent_in_requests_that_fit(kind, count, serve, connect):
    service = connect(serve(kind, 3072), 3072)
    refs, vectors = fill(service, count, 3072)
    assert sorted(service.refs(NAME)) == refs
    assert service.nearest(NAME, vectors[-1], Visible(), 1) == [count - 1]


@both
def test_the_position_is_exact_and_is_no_chunk(kind, serve, connect):
    service, position = connect(serve(kind)), Position(7, 2**62 - 1)
    assert service.position(NAME) is None
    service.set_position(NAME, position)
    service.create(NAME, 4)
    assert (service.position(NAME), service.collections()) == (position, [NAME])
    assert service.refs(NAME) == service.nearest(NAME, np.eye(4, dtype=np.float32)[0], Visible(), 5) == []
    service.drop(NAME)
    service.drop(NAME)
    assert (service.position(NAME), service.collections()) == (None, [])


@both
def test_a_vector_of_zeros_is_kept_and_searched_with(kind, serve, connect):
    service, zeros = connect(serve(kind)), np.zeros((1, 4), np.float32)
    service.put(NAME, [ChunkRef(1, 1, 0)], zeros)
    service.set_position(NAME, Position(1, 1))
    assert service.nearest(NAME, zeros[0], Visible(), 5) == [1]


@both
def test_only_the_named_server_is_contacted(kind, serve, connect, monkeypatch):
    fake, hosts, resolve = serve(kind), set(), socket.getaddrinfo

    def loopback_only(host, *rest, **named):
        hosts.add(host)
        return resolve("127.0.0.1", fake.port, *rest[1:], **named)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    fill(connect(fake), 3)
    assert hosts == {"127.0.0.1"}


def test_the_tries_on_a_pinecone_that_hangs_share_the_timeout(serve, connect, monkeypatch):
    fake, read_timeouts, send = serve("pinecone"), [], httpx.HTTPTransport.handle_request

    def record_timeout(transport, request):
        read_timeouts.append(request.extensions["timeout"]["read"])
        return send(transport, request)

    service = connect(fake, timeout=1.5)
    fake.answering.clear()
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", record_timeout)
    with pytest.raises(Exception, match=r"(?i)timed out"):
        service.nearest(NAME, np.ones(4, np.float32), Visible(), 1)
    assert read_timeouts == [0.5, 0.5, 0.5]


def test_a_weaviate_that_hangs_gets_one_call_with_the_timeout_as_its_deadline(serve, connect):
    fake = serve("weaviate")
    service = connect(fake, timeout=1.5)
    fake.answering.clear()
    with pytest.raises(Exception, match=r"(?i)deadline"):
        service.nearest(NAME, np.ones(4, np.float32), Visible(), 1)
    [deadline] = fake.deadlines
    assert deadline <= 1.6  # gRPC rounds it up


@pytest.mark.parametrize(("kind", "retries"), [("pinecone", 2), ("weaviate", 0)])
def test_a_server_that_is_overloaded_is_not_waited_for(kind, retries, serve, connect, record_pauses):
    fake = serve(kind)
    service = connect(fake)
    fake.failure = RefusedError("Too many requests", 429)  # with a Retry-After of a minute
    pauses = record_pauses()
    with pytest.raises(Exception, match="Too many requests"):
        service.position(NAME)
    assert len(pauses) == retries and sum(pauses) <= 3


@both
def test_a_key_never_shows(kind, serve, complaint):
    fake = serve(kind)
    key = fake.environment[f"{kind.upper()}_API_KEY"]
    fake.failure = RefusedError(f"No quota for {key}")
    assert "No quota for ***" in complaint(fake.vector_index)


@both
@pytest.mark.parametrize("key", ["", "mistaken", "mistaken\nline"])
def test_a_missing_or_wrong_key_is_named(kind, key, serve, complaint, monkeypatch):
    fake, variable = serve(kind), f"{kind.upper()}_API_KEY"
    monkeypatch.setenv(variable, key)
    message = complaint(fake.vector_index)
    assert variable in message
    assert "mistaken" not in message


@pytest.mark.parametrize(
    ("index", "options", "remedy"),
    [
        ("other", {}, "no such index; create it"),
        ("handbook", {"dimension": 8}, "it has 8 dimensions and the embedder gives 4"),
        ("handbook", {"metric": "euclidean"}, "made with cosine or dotproduct"),
        ("handbook", {"field": "embedding"}, "a document index.*dimension=.*`status` shows"),
        ("handbook", {"dimension": None}, "not an index of dense vectors"),
    ],
)
def test_a_pinecone_index_that_does_not_suit_is_explained(index, options, remedy, serve, complaint):
    serve("pinecone", **options)
    assert re.search(remedy, complaint(f"pinecone:{index}"))


def test_pinecone_is_waited_for_until_the_timeout(serve, connect):
    fake = serve("pinecone", lag=0.3)
    service = connect(fake, timeout=2)
    fill(service, 2)
    service.delete(NAME, [0])
    service.set_position(NAME, service.position(NAME))
    assert [ref.chunk for ref in service.refs(NAME)] == [1]
    fake.lag = 60  # a writer that waited this long would succeed
    with pytest.raises(TimeoutError, match="could not be read back within 2 s"):
        service.set_position(NAME, Position(2, 2))


@pytest.mark.parametrize("rival", [lambda s: s.set_position(NAME, Position(3, 3)), lambda s: s.drop(NAME)])
def test_a_pinecone_writer_is_not_held_up_by_another(rival, serve, connect):
    fake = serve("pinecone")
    service = connect(fake, timeout=10)
    fill(service, 1)
    fake.lag = 60
    with ThreadPoolExecutor() as pool:
        calls = []
        for call in (lambda s: s.set_position(NAME, Position(2, 2)), rival):
            calls.append(pool.submit(call, service))
            time.sleep(0.2)
        fake.lag = 0  # both writes become readable at once
        assert [call.result() for call in calls] == [None, None]
    assert service.position(NAME) in (Position(3, 3), None)


def test_weaviate_errors_on_single_objects_are_raised(serve, connect):
    fake = serve("weaviate", key="")
    service = connect(fake)
    refs, vectors = fill(service, 2)
    with pytest.raises(RuntimeError, match="refused 1 of 2 objects: invalid property"):
        service.put(NAME, [refs[0], ChunkRef(1, "not a number", 0)], vectors)
    fake.fails_to_delete = True
    with pytest.raises(RuntimeError, match="failed to delete 2"):
        service.delete(NAME, [0, 1])
    service.drop(NAME)
    with pytest.raises(LookupError, match="is gone"):
        service.put(NAME, refs, vectors)


def test_a_weaviate_that_allows_only_hfresh_gets_it(serve, connect):
    service = connect(serve("weaviate", index_type="hfresh"))
    _, vectors = fill(service, 5)
    assert service.nearest(NAME, vectors[3], Visible(), 1) == [3] and service.collections() == [NAME]


def test_a_reindex_needs_no_second_collection(serve, tmp_path, caplog):
    fake = serve("weaviate", most_collections=1)
    with KnowledgeBase(tmp_path / "kb", embedder=Synthetic(4), vector_index=fake.vector_index) as kb:
        kb.add([Document("a", "topic1 text")])
        kb.reindex(chunk_tokens=100)
        assert kb.search("topic1", mode="dense", rerank=False)[0].doc_id == "a"
        assert (kb.check(), caplog.messages) == ([], [])


def test_a_weaviate_with_no_room_for_a_collection_says_so(serve, complaint):
    assert "allows no more collections; delete" in complaint(serve("weaviate", most_collections=0).vector_index)


@pytest.mark.parametrize(("most_results", "asked"), [(300, [320, 300, 300]), (1000, [320, 320])])
def test_chroma_is_found_under_a_path_and_kept_to_its_quota(most_results, asked, chroma, stack, connect):
    cloud = stack.enter_context(ChromaCloud(chroma))
    cloud.most_results = most_results
    service = connect(cloud)
    stack.callback(service.drop, NAME)
    _, vectors = fill(service, 350)
    for chunk in (0, 1):
        found = service.nearest(NAME, vectors[chunk], Visible(), 320)
        assert (found[0], len(found)) == (chunk, asked[-1])
    assert cloud.results_asked == asked


def test_weaviate_without_grpc_is_an_error_at_once(serve, connect, record_pauses):
    fake = serve("weaviate")
    service = connect(fake)
    fake.stop_grpc()
    pauses = record_pauses()
    for call in (lambda: service.position(NAME), lambda: service.set_position(NAME, Position())):
        with pytest.raises(ConnectionError, match=rf"127.0.0.1:{fake.grpc_port}.*\?grpc="):
            call()
    assert pauses == []


@pytest.mark.parametrize(
    ("address", "http", "grpc"),
    [
        ("http://db:8080", ("db", 8080, False), ("db", 50051, False)),
        ("http://[::1]:8080/?grpc=9", ("[::1]", 8080, False), ("[::1]", 9, False)),
        ("https://db?grpc=rpc:443", ("db", 443, True), ("rpc", 443, True)),
        ("https://a.weaviate.cloud", ("a.weaviate.cloud", 443, True), ("grpc-a.weaviate.cloud", 443, True)),
        ("https://a.weaviate.network", ("a.weaviate.network", 443, True), ("a.grpc.weaviate.network", 443, True)),
    ],
)
def test_a_weaviate_address_names_both_endpoints(address, http, grpc):
    found = endpoints(address)
    assert [(each.host, each.port, each.secure) for each in (found.http, found.grpc)] == [http, grpc]


@pytest.mark.parametrize("service", [Pinecone, Weaviate])
@pytest.mark.parametrize(
    "address", ["db:8080", "http://me:secret@db", "http://db?api_key=secret", "http://db?grpc=a:b", "http://db/v1"]
)
def test_a_malformed_address_is_refused(service, address):
    with pytest.raises(InputError, match=r"Write `vector_index` as .*_API_KEY") as raised:
        service(address, 1)
    assert "secret" not in str(raised.value)

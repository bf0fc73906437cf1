import numpy as np
import pytest

from openbook.core.meter import metered
from openbook.core.odds import logit
from openbook.core.records import Space
from openbook.errors import ModelError, UnfinishedBatchError
from openbook.models.providers.cohere import CohereEmbedder, CohereReranker
from openbook.models.providers.google import GoogleEmbedder
from openbook.models.providers.ollama import OllamaEmbedder
from openbook.models.providers.openai import OpenAIEmbedder
from openbook.types import Usage
from tests.support.fake_providers import Reply, Status
from tests.support.fake_providers_apis import DIMENSION, vector

MODELS = {
    OpenAIEmbedder: "text-embedding-3-small",
    GoogleEmbedder: "gemini-embedding-001",
    OllamaEmbedder: "nomic-embed-text",
    CohereEmbedder: "embed-english-v3.0",
}


@pytest.fixture(params=MODELS)
def make(request, build):
    return lambda **options: build(request.param, MODELS[request.param], **{"recorded_dimension": DIMENSION} | options)


def unit(text):
    return np.array(vector(text)) / np.linalg.norm(vector(text))


def test_many_texts_go_in_batches_side_by_side_and_each_is_charged(make, fake):
    fake.delay = 0.15
    texts = [f"text {i} of {i % 7}" for i in range(2100)]
    with metered() as charges:
        vectors = make(concurrency=8).embed_passages(texts)
    np.testing.assert_allclose(vectors, [unit(text) for text in texts], atol=1e-6)
    assert 1 < fake.most_in_flight <= 8
    assert len(charges) == len(fake.calls) and all(charge.input_tokens for charge in charges)


def test_the_dimension_is_probed_only_when_it_is_not_known(make, fake):
    recorded = make(query_prefix="q: ")
    assert recorded.space == Space(recorded.name, query_prefix="q: ", dimension=DIMENSION)
    assert make(dimensions=8).space == Space(recorded.name, revision="shortened", dimension=8)
    assert not fake.calls
    assert make(recorded_dimension=None).space.dimension == DIMENSION and len(fake.calls) == 1


def test_prefixes_and_dimensions_are_sent(make, fake):
    embedder = make(dimensions=8, query_prefix="q: ", passage_prefix="p: ")
    assert embedder.embed_query("leave").shape == (8,) and embedder.embed_passages(["days"]).shape == (1, 8)
    assert fake.embedded == ["q: leave", "p: days"]


@pytest.mark.parametrize(("adapter", "marks"), [(CohereEmbedder, "search_"), (GoogleEmbedder, "retrieval_")])
def test_queries_and_documents_are_told_apart(build, fake, adapter, marks):
    embedder = build(adapter, recorded_dimension=DIMENSION)
    embedder.embed_query("leave")
    embedder.embed_passages(["leave"])
    query, document = (str(call.body).lower() for call in fake.calls)
    assert f"{marks}query" in query and f"{marks}document" in document


def test_no_word_of_a_query_longer_than_the_window_is_lost(make, fake):
    query = "some leave days " * 3000
    np.testing.assert_allclose(make().embed_query(query), unit(query), atol=0.01)
    assert sorted(" ".join(fake.embedded).split()) == sorted(query.split())


def test_a_request_stays_under_openais_total(build, fake):
    embedder = build(OpenAIEmbedder, MODELS[OpenAIEmbedder], recorded_dimension=DIMENSION)
    with metered() as charges:
        assert len(embedder.embed_passages(["word " * 2000] * 100)) == 100
    assert sum(charges, Usage()) == Usage(500_000, 0, pytest.approx(0.01))


@pytest.mark.parametrize(
    ("most", "refusal"),
    [
        (32, Status(422, message="batch size 256 > maximum allowed batch size 32")),
        (10, Status(400, message="batch size is invalid, it should not be larger than 10")),
    ],
)
def test_a_refused_batch_is_halved_and_the_size_is_kept(build, fake, most, refusal):
    fake.check = lambda body: refusal if len(body["input"]) > most else None
    embedder, texts = build(OpenAIEmbedder, recorded_dimension=DIMENSION), [f"text {i}" for i in range(100)]
    np.testing.assert_allclose(embedder.embed_passages(texts), [unit(text) for text in texts], atol=1e-6)
    assert sorted(fake.embedded) == sorted(texts)
    fake.calls.clear()
    embedder.embed_passages(texts)
    assert all(most / 2 <= len(call.body["input"]) <= most for call in fake.calls if "text 0" in call.body["input"])


def test_a_refusal_that_halving_does_not_cure_ends_soon_and_shrinks_no_later_batch(build, fake):
    fake.check = lambda body: Status(400, message="dimensions is not supported")
    embedder, texts = build(OpenAIEmbedder, recorded_dimension=DIMENSION, concurrency=1), ["word " * 20] * 256
    with pytest.raises(ModelError, match="dimensions is not supported"):
        embedder.embed_passages(texts)
    assert len(fake.calls) <= 9
    fake.check, fake.calls = lambda body: None, []
    assert len(embedder.embed_passages(texts)) == 256 and len(fake.calls) == 1


def test_a_text_that_tei_finds_too_long_is_halved(build, fake):
    too_long = Status(422, message="Input validation error: `inputs` must have less than 512 tokens. Given: 600")
    fake.check = lambda body: too_long if len(body["input"][0]) > 100 else None
    assert build(OpenAIEmbedder, recorded_dimension=DIMENSION).embed_query("word " * 30).shape == (DIMENSION,)
    assert len(fake.embedded) == 2


def test_figures_count_as_a_token_a_character(make):
    assert make().count_tokens(["3.14159,26535"]) == [13]


def test_empty_and_ill_formed_texts_get_vectors(make):
    assert make().embed_passages(["", " \n", "a\ud800"]).shape == (3, DIMENSION)
    assert make().embed_passages([]).shape == (0, DIMENSION)


def test_a_vector_of_the_wrong_size_is_refused(make, fake):
    fake.script.append(Reply(dimension=DIMENSION - 1))
    with pytest.raises(ModelError, match="reindex"):
        make().embed_passages(["leave"])


def test_a_failure_hands_back_every_vector_that_was_paid_for(make, fake):
    texts = [f"text {i}" for i in range(1000)]
    fake.poison = "text 300"
    with pytest.raises(UnfinishedBatchError, match="500") as raised:
        make().embed_passages(texts)
    assert {texts[index] for index in raised.value.done} == set(fake.embedded)
    for index, found in raised.value.done.items():
        np.testing.assert_allclose(found, unit(texts[index]), atol=1e-6)


def test_the_reranker_gives_log_odds_in_order_and_charges_by_the_search(build):
    reranker = build(CohereReranker, prices={"cohere:some-model": [2]})
    with metered() as charges:
        assert reranker.score("leave", ["pay", "leave", ""] * 400) == [logit(0.1), logit(0.9), logit(0.1)] * 400
        assert reranker.score("leave", []) == []
    assert sum(charges, Usage()).cost == pytest.approx(12 * 2 / 1000)


def test_the_reranker_reads_long_texts_and_queries_to_their_ends(build):
    with metered() as charges:
        scores = build(CohereReranker).score("why " * 1100 + "leave", ["pay " * 5000 + "leave", "pay"])
    assert scores == [logit(0.9), logit(0.1)]
    assert sum(charges, Usage()).cost is None

"""Hybrid search by its own fusion retriever, then its cross-encoder over as many candidates as Openbook allows."""

import json
from pathlib import Path

from llama_index.core import Document, StorageContext, VectorStoreIndex, load_index_from_storage
from llama_index.core.llms import MockLLM
from llama_index.core.node_parser import SentenceSplitter
from llama_index.core.postprocessor import SentenceTransformerRerank
from llama_index.core.retrievers import QueryFusionRetriever
from llama_index.embeddings.huggingface import HuggingFaceEmbedding
from llama_index.retrievers.bm25 import BM25Retriever
from transformers import AutoTokenizer

PACKAGES = ["llama-index-core", "llama-index-embeddings-huggingface", "llama-index-retrievers-bm25"]
POOL = 100


def _embedder(task):
    prefixes = {"query_instruction": "query: ", "text_instruction": "passage: "} if "e5" in task["embedder"] else {}
    return HuggingFaceEmbedding(task["embedder"], device="cpu", **prefixes)


def indexer(task):
    embedder, tokenizer = _embedder(task), AutoTokenizer.from_pretrained(task["embedder"], model_max_length=10**9)
    splitter = SentenceSplitter(
        chunk_size=task["chunk_tokens"], chunk_overlap=task["chunk_overlap"], tokenizer=tokenizer.tokenize
    )

    def index(documents):
        nodes = splitter.get_nodes_from_documents([Document(id_=d["id"], text=d["text"]) for d in documents])
        VectorStoreIndex(nodes, embed_model=embedder).storage_context.persist(task["folder"])
        BM25Retriever.from_defaults(nodes=nodes, similarity_top_k=POOL).persist(f"{task['folder']}/bm25")
        Path(task["work"], "chunks.json").write_text(json.dumps([(_place(node), node.text) for node in nodes]))

    return index


def searcher(task):
    storage = StorageContext.from_defaults(persist_dir=task["folder"])
    dense = load_index_from_storage(storage, embed_model=_embedder(task)).as_retriever(similarity_top_k=POOL)
    hybrid = QueryFusionRetriever(
        [dense, BM25Retriever.from_persist_dir(f"{task['folder']}/bm25")],
        llm=MockLLM(),  # never called, as there is one query
        mode="relative_score",
        similarity_top_k=task["candidates"],
        num_queries=1,
        use_async=False,
    )
    reranker = SentenceTransformerRerank(model=task["reranker"], top_n=5, device="cpu")
    return lambda question: [
        _place(found.node) for found in reranker.postprocess_nodes(hybrid.retrieve(question), query_str=question)
    ]


def _place(node):
    return node.ref_doc_id, node.start_char_idx or 0, node.end_char_idx or 0

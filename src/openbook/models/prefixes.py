"""The prefixes that families of embedders were trained with, for a server that neither adds nor states them."""

import re

NOMIC = ("search_query: ", "search_document: ")
E5 = ("query: ", "passage: ")
BGE = ("Represent this sentence for searching relevant passages: ", "")
_INSTRUCTION = "Instruct: Given a web search query, retrieve relevant passages that answer the query"
_BY_NAME = {
    r"nomic-embed-text": NOMIC,
    r"\be5-.*instruct": (f"{_INSTRUCTION}\nQuery: ", ""),
    r"\be5-(small|base|large)": E5,
    r"qwen3-embedding": (f"{_INSTRUCTION}\nQuery:", ""),
    r"embedding-?gemma|gemini-embedding-2": ("task: search result | query: ", "title: none | text: "),
    r"bge-(small|base|large)-en|mxbai-embed-large": BGE,
}


def prefixes_by_name(model: str) -> tuple[str, str]:
    """The query's and the passage's prefix for the family that a model's name shows. Both are empty for any other."""
    for family, prefixes in _BY_NAME.items():
        if re.search(family, model, re.IGNORECASE):
            return prefixes
    return "", ""

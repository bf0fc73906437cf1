from openbook import Document, KnowledgeBase

PACKAGES = ["openbook"]


def indexer(task):
    kb = KnowledgeBase(task["folder"], preset=task["preset"], embedder=task["embedder"])
    kb.add([Document("warm-up", "The model is loaded.")])
    kb.remove(["warm-up"])
    return lambda documents: kb.add([Document(**document) for document in documents])


def searcher(task):
    kb = KnowledgeBase(task["folder"])
    return lambda question: [(passage.doc_id, passage.start, passage.end) for passage in kb.search(question)]

"""One serverless Pinecone index on loopback, with the service's documented limits, and reads that lag writes."""

import json
import time
from collections import deque

import numpy as np

from tests.support.fake_json_server import JsonServer, RefusedError, require

KEY = "pcsk_only_for_tests"


class FakePinecone(JsonServer):
    vector_index = "pinecone:handbook"

    def __init__(self, dimension, metric="cosine", lag=0.02, field="_values"):
        super().__init__()
        self.dimension, self.metric, self.lag = dimension, metric, lag
        self.field = field  # with any other name it is a document index
        self._readable, self._written, self._log = {}, set(), deque()

    @property
    def environment(self):
        return {"PINECONE_CONTROLLER_HOST": f"http://127.0.0.1:{self.port}", "PINECONE_API_KEY": KEY}

    def error_body(self, message):
        return {"error": {"code": "UNKNOWN", "message": message}}

    def answer(self, method, path, query, headers, body):
        require(headers["Api-Key"] == KEY, "Invalid API Key", 401)
        require(len(body) <= 2_000_000, "Request size exceeds the maximum supported size of 2MB")
        is_vectors_api = path.startswith(("/vectors/", "/query"))
        require(self.field == "_values" or not is_vectors_api, "The vectors endpoints do not support document schemas.")
        self._apply_due_writes()
        records = self._readable.get(query.get("namespace", [""])[0], {})
        match method, *path.strip("/").split("/"):
            case "GET", "indexes", "handbook":
                return self._description()
            case "GET", "namespaces":
                names, paging = _page([n for n in self._readable if n.startswith(query.get("prefix", [""])[0])], query)
                return {"namespaces": [{"name": name} for name in names], **paging}
            case "DELETE", "namespaces", name:
                self._write(name, None)
                self._written.remove(name)
                return {}
            case "POST", "vectors", "upsert":
                return self._upsert(json.loads(body))
            case "POST", "vectors", "delete":
                request = json.loads(body)
                require(len(request["ids"]) <= 1000, "At most 1000 ids can be deleted at once")
                self._write(request["namespace"], dict.fromkeys(request["ids"]))
                return {}
            case "GET", "vectors", "fetch":
                require(len(query["ids"]) <= 1000, "At most 1000 ids can be fetched at once")
                return {"vectors": {i: records[i] for i in query["ids"] if i in records}}
            case "GET", "vectors", "list":
                ids, paging = _page(records, query)
                return {"vectors": [{"id": i} for i in ids], **paging}
            case "POST", "query":
                return self._query(json.loads(body))
        raise RefusedError(f"Resource {path} not found", 404)

    def _description(self):
        dense = {self.field: {"type": "dense_vector", "dimension": self.dimension, "metric": self.metric}}
        return {
            "name": "handbook",
            "host": f"http://127.0.0.1:{self.port}",
            "status": {"ready": True, "state": "Ready"},
            "schema": {"fields": dense if self.dimension else {"_sparse_values": {"type": "sparse_vector"}}},
            "deployment": {"deployment_type": "managed", "cloud": "aws", "region": "us-east-1"},
            "deletion_protection": "disabled",
        }

    def _upsert(self, request):
        records = request["vectors"]
        require(0 < len(records) <= 1000, "An upsert takes 1 to 1000 records")
        for record in records:
            self._check_vector(record["values"])
            metadata = record.get("metadata", {})
            require(None not in metadata.values(), "A metadata value must not be null")
            require(len(json.dumps(metadata)) <= 40_960, "Metadata exceeds the limit of 40960 bytes")
            record["metadata"] = {key: float(v) if type(v) is int else v for key, v in metadata.items()}
        self._written.add(request["namespace"])
        self._write(request["namespace"], {record["id"]: record for record in records})
        return {"upsertedCount": len(records)}

    def _query(self, request):
        require(1 <= request["topK"] <= 10_000, "topK must be from 1 to 10000")
        self._check_vector(request["vector"])
        records = list(self._readable.get(request["namespace"], {}).values())
        for field, condition in request.get("filter", {}).items():
            if condition == {"$exists": True}:
                records = [record for record in records if field in record["metadata"]]
            else:
                require(0 < len(condition["$in"]) <= 10_000, "$in takes 1 to 10000 values")
                allowed = set(condition["$in"])
                records = [record for record in records if record["metadata"].get(field) in allowed]
        vectors = np.array([record["values"] for record in records]).reshape(-1, self.dimension)
        scores = vectors @ request["vector"] / (np.linalg.norm(vectors, axis=1) if self.metric == "cosine" else 1)
        best = np.argsort(-scores)[: request["topK"]]
        return {"matches": [{"id": records[row]["id"], "score": scores[row]} for row in best]}

    def _check_vector(self, values):
        require(len(values) == self.dimension, f"Vector dimension {len(values)} does not match {self.dimension}")
        require(any(values), "Dense vectors must contain at least one non-zero value")

    def _write(self, namespace, changes):
        """None in place of the changes drops the namespace, and in place of a record deletes it."""
        require(namespace in self._written, "Namespace not found", 404)
        self._log.append((time.monotonic(), namespace, changes))

    def _apply_due_writes(self):
        while self._log and self._log[0][0] + self.lag <= time.monotonic():
            _, namespace, changes = self._log.popleft()
            records = self._readable.pop(namespace, {})
            if changes is not None:
                self._readable[namespace] = {i: record for i, record in (records | changes).items() if record}


def _page(names, query):
    limit, after = int(query.get("limit", [100])[0]), query.get("paginationToken", [""])[0]
    require(limit <= 100, "limit must be at most 100")
    rest = sorted(name for name in names if name > after)
    return rest[:limit], {"pagination": {"next": rest[limit - 1]}} if len(rest) > limit else {}

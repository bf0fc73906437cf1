"""Weaviate on loopback, over HTTP and gRPC, with the server's default limits."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from uuid import UUID

import grpc
import numpy as np
from weaviate.proto.v1 import base_pb2, batch_delete_pb2, batch_pb2, search_get_pb2, weaviate_pb2_grpc

from tests.support.fake_json_server import JsonServer, RefusedError, require

KEY = "weaviate-key-only-for-tests"
_MOST_RESULTS, _MOST_BYTES = 10_000, 10_485_760
_HNSW = {
    "cleanupIntervalSeconds": 300,
    "distance": "cosine",
    "dynamicEfFactor": 8,
    "dynamicEfMax": 500,
    "dynamicEfMin": 100,
    "ef": -1,
    "efConstruction": 128,
    "flatSearchCutoff": 40_000,
    "maxConnections": 32,
    "skip": False,
    "vectorCacheMaxObjects": 10**12,
}
_HFRESH = {"distance": "cosine", "maxPostingSizeKB": 48, "replicas": 4, "searchProbe": 64}


@dataclass
class _Collection:
    schema: dict
    properties: dict = field(default_factory=dict)
    vectors: dict = field(default_factory=dict)

    @property
    def types(self):
        return {each["name"]: each["dataType"][0] for each in self.schema["properties"]}

    def insert(self, sent):
        properties, vector = dict(sent.properties.non_ref_properties), None
        for name, value in properties.items():
            require(self.types.get(name) == ("text" if isinstance(value, str) else "int"), f"invalid property {name}")
        for named in sent.vectors:
            require(named.name in self.schema["vectorConfig"], f"no configuration for vector {named.name}")
            vector = np.frombuffer(named.vector_bytes, "<f4")
            require(len(vector) == len(next(iter(self.vectors.values()), vector)), "vector lengths don't match")
        self.remove(sent.uuid)
        self.properties[sent.uuid] = properties
        if vector is not None:
            self.vectors[sent.uuid] = vector

    def remove(self, uuid):
        self.properties.pop(uuid, None)
        self.vectors.pop(uuid, None)

    def matching(self, request):
        if not request.HasField("filters"):
            return list(self.properties)
        where, name = request.filters, request.filters.target.property
        require(where.operator in (base_pb2.Filters.OPERATOR_EQUAL, base_pb2.Filters.OPERATOR_CONTAINS_ANY), "operator")
        if name == "_id":
            return [uuid for uuid in where.value_text_array.values or [where.value_text] if uuid in self.properties]
        require(self.types.get(name) == "int", f"no such int property {name}")
        allowed = set(where.value_int_array.values)
        return [uuid for uuid, properties in self.properties.items() if properties.get(name) in allowed]

    def search(self, request):
        require(request.offset + request.limit <= _MOST_RESULTS, "query maximum results exceeded")
        found = self.matching(request)
        if request.HasField("near_vector"):
            query = np.frombuffer(request.near_vector.vectors[0].vector_bytes, "<f4")
            found = sorted((uuid for uuid in found if uuid in self.vectors), key=lambda u: -self.vectors[u] @ query)
        else:
            require(not (request.after and request.HasField("filters")), "where cannot be set with after")
            found = sorted(uuid for uuid in found if uuid > request.after)
        return found[request.offset :][: request.limit or 10]


class FakeWeaviate(JsonServer, weaviate_pb2_grpc.WeaviateServicer):
    def __init__(self, key=KEY, index_type="hnsw", most_collections=None):
        super().__init__()
        self.key, self.grpc_port, self._collections = key, 0, {}
        self.environment = {"WEAVIATE_API_KEY": key}
        self.index_type, self.most_collections = index_type, most_collections
        self.fails_to_delete = False
        self.deadlines = []  # the seconds that the client allowed each gRPC call

    @property
    def vector_index(self):
        return f"weaviate:http://127.0.0.1:{self.port}?grpc={self.grpc_port}"

    def start(self):
        super().start()
        self._grpc = grpc.server(ThreadPoolExecutor(4), options=[("grpc.max_receive_message_length", _MOST_BYTES)])
        weaviate_pb2_grpc.add_WeaviateServicer_to_server(self, self._grpc)
        self.grpc_port = self._grpc.add_insecure_port(f"127.0.0.1:{self.grpc_port}")
        self._grpc.start()

    def stop(self):
        super().stop()
        self.stop_grpc()

    def stop_grpc(self):
        self._grpc.stop(0).wait()

    def error_body(self, message):
        return {"error": [{"message": message}]}

    def answer(self, method, path, query, headers, body):
        self._authenticate(headers["Authorization"])
        match method, *path.removeprefix("/v1/").split("/"):
            case "GET", "meta":
                return {"version": "1.34.0", "modules": {}, "grpcMaxMessageSize": _MOST_BYTES}
            case "GET", "schema":
                return {"classes": [collection.schema for collection in self._collections.values()]}
            case "GET", "schema", name if name in self._collections:
                return self._collections[name].schema
            case "POST", "schema":
                return self._create(json.loads(body))
            case "DELETE", "schema", name:
                self._collections.pop(name, None)
                return {}
        raise RefusedError(f"path {path} was not found", 404)

    def BatchObjects(self, request, context):  # noqa: N802
        reply = batch_pb2.BatchObjectsReply()
        with self._serving(context):
            for index, sent in enumerate(request.objects):
                try:
                    self._named(sent.collection).insert(sent)
                except RefusedError as refusal:
                    reply.errors.add(index=index, error=str(refusal))
        return reply

    def BatchDelete(self, request, context):  # noqa: N802
        with self._serving(context):
            collection = self._named(request.collection)
            found = collection.matching(request)[:_MOST_RESULTS]  # the rest stay, with no error
            if self.fails_to_delete:
                return batch_delete_pb2.BatchDeleteReply(matches=len(found), failed=len(found))
            for uuid in found:
                collection.remove(uuid)
        return batch_delete_pb2.BatchDeleteReply(matches=len(found), successful=len(found))

    def Search(self, request, context):  # noqa: N802
        reply = search_get_pb2.SearchReply()
        with self._serving(context):
            collection = self._named(request.collection)
            types = collection.types
            for uuid in collection.search(request):
                result = reply.results.add()
                result.metadata.id_as_bytes = UUID(uuid).bytes
                result.metadata.creation_time_unix = result.metadata.last_update_time_unix = 1_700_000_000_000
                result.metadata.creation_time_unix_present = result.metadata.last_update_time_unix_present = True
                for name in request.properties.non_ref_properties or types:
                    value, sent = collection.properties[uuid].get(name), result.properties.non_ref_props.fields[name]
                    if value is None:
                        sent.null_value = 0
                    elif types[name] == "int":
                        sent.int_value = int(value)
                    else:
                        sent.text_value = value
        return reply

    def _create(self, schema):
        require(schema["class"] not in self._collections, f"class name {schema['class']} already exists", 422)
        require(len(self._collections) != self.most_collections, "USAGE_LIMIT_EXCEEDED: collections", 429)
        for each in schema["properties"]:
            each.update(indexFilterable=True, indexSearchable=each["dataType"] == ["text"])
        for vector in schema["vectorConfig"].values():
            require(list(vector["vectorizer"]) == ["none"], "no vectorizer module is enabled", 422)
            kind, config = vector["vectorIndexType"], vector.get("vectorIndexConfig", {})
            require(kind == self.index_type, f"{kind} is not allowed for vector_index_type", 422)
            require(kind == "hnsw" or config.get("distance") != "dot", "unsupported distance type", 422)
            vector["vectorIndexConfig"] = (_HNSW if kind == "hnsw" else _HFRESH) | config
        self._collections[schema["class"]] = _Collection(schema)
        return schema

    def _named(self, name):
        require(name in self._collections, f"could not find class {name} in schema")
        return self._collections[name]

    def _authenticate(self, authorization):
        require(not self.key or authorization == f"Bearer {self.key}", "unauthorized: invalid api key", 401)

    @contextmanager
    def _serving(self, context):
        self.deadlines.append(context.time_remaining())
        self.answering.wait()
        try:
            self._authenticate(dict(context.invocation_metadata()).get("authorization"))
            with self.lock:
                yield
        except RefusedError as refusal:
            context.abort(grpc.StatusCode.UNKNOWN, str(refusal))

"""Chooses where files are parsed, chunked and embedded: on this machine, or on the cluster that `scheduler` names."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING, Any

from openbook.api.models import Models
from openbook.api.parsers import file_parsers
from openbook.config.layers import Layers
from openbook.config.settings import Settings
from openbook.connectors import Blob
from openbook.core.extras import import_extra
from openbook.core.pages import PagePicture, PageRequest
from openbook.core.protocols import Embedder, FileParser
from openbook.core.records import Recipe
from openbook.errors import ReadError
from openbook.indexing.compute import ClusterCompute, Compute

if TYPE_CHECKING:
    from openbook.formats.workers.process import Worker

_SENT_TO_CLUSTER = ("embedder", "prices", "concurrency", "retries", "request_timeout")


class Workers:
    """Makes what does the heavy work of indexing, and holds the one connection to the cluster."""

    def __init__(self, settings: Settings, formats: Mapping[str, Any]) -> None:
        self._settings = settings
        self._formats = formats
        self._cluster: Any = None
        self._idle_drawers: list[Worker] = []

    def parser(self, password: str | None = None, *, defers_ocr: bool = False) -> FileParser:
        """What parses files. The password opens those that are locked."""
        settings = self._settings
        if not settings.scheduler:
            return file_parsers(settings, self._formats, password, defers_ocr=defers_ocr)
        one_at_a_time = file_parsers(replace(settings, workers=1), self._formats, password, defers_ocr=defers_ocr)
        parser: FileParser = _dask().ClusterParsers(self._dask_cluster(), one_at_a_time)
        return parser

    def compute(self, models: Models, named: Layers) -> Compute:
        """What runs chunking and embedding. A cluster's workers make their own embedder from the named settings."""
        if not self._settings.scheduler:
            return Compute(models.embedder)
        sent = {name: value for name, value in named.values().items() if name in _SENT_TO_CLUSTER}
        return ClusterCompute(models.embedder, self._dask_cluster(), partial(_embedder_on_worker, sent))

    def draw(self, blob: Blob, request: PageRequest) -> PagePicture:
        """Draw a page in a reading process, which stays for the next one."""
        try:
            drawer = self._idle_drawers.pop()
        except IndexError:
            drawer = file_parsers(self._settings, {}, None).new_worker()
        picture = drawer.draw(blob, request)
        self._idle_drawers.append(drawer)
        if isinstance(picture, ReadError):
            raise picture
        return picture

    def close(self) -> None:
        while self._idle_drawers:
            self._idle_drawers.pop().close()
        if self._cluster:
            self._cluster.close()
            self._cluster = None

    def _dask_cluster(self) -> Any:
        if self._cluster is None:
            self._cluster = _dask().DaskCluster(self._settings.scheduler, self._settings.request_timeout)
        return self._cluster


def _dask() -> ModuleType:
    return import_extra("openbook.cluster", "dask")


def _embedder_on_worker(arguments: Mapping[str, Any], recipe: Recipe) -> Embedder:
    return Models(Layers.named_by_user(arguments).settings(), clients={}).embedder(recipe)

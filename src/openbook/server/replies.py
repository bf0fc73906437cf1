"""Results and errors as JSON."""

import json
import logging
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from openbook.access.errors import ForbiddenError, ProviderError, UnauthenticatedError
from openbook.core.errors import ReadOnlyError
from openbook.errors import InputError, ModelError, ReadError, StoreError

log = logging.getLogger("openbook.server")
_FAULTS_SHOWN = 5
_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 404: "not_found_error", 429: "rate_limit_error"}


def as_json(result: Any) -> str:
    """Serialize a result, dataclasses included. The JSON is ASCII, since stored text may hold lone surrogates."""
    return json.dumps(result, default=asdict)


def reply(result: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(as_json(result), status, headers, "application/json")


def as_http_error(error: Exception) -> HTTPException:
    """Map an error to the status and message that the client gets, and log it if the server is at fault.

    The log gets no message that might quote a document or a request.
    """
    if isinstance(error, HTTPException):
        return HTTPException(422, "The body cannot be parsed. Check its syntax.") if error.status_code == 400 else error
    if isinstance(error, RequestValidationError):
        return HTTPException(422, _validation_message(error))
    if isinstance(error, UnauthenticatedError):
        return HTTPException(401, str(error), {"WWW-Authenticate": "Bearer"})
    if isinstance(error, ForbiddenError):
        return HTTPException(403, str(error))
    if isinstance(error, ProviderError):
        log.error("%s", error)
        return HTTPException(502, "The sign-in service is not answering as it should. The server's log says why.")
    if isinstance(error, InputError | ReadError):
        return HTTPException(422, str(error))
    if isinstance(error, ModelError):
        log.error("A model failed. The reply to the client says why.")
        return HTTPException(502, str(error))
    if isinstance(error, ReadOnlyError):
        return HTTPException(409, "This knowledge base is read-only, so nothing was changed.")
    if isinstance(error, StoreError):
        log.error("%s", error)
        return HTTPException(503, "The knowledge base is unavailable. The server's log says why.", {"Retry-After": "5"})
    log.error("Unexpected %s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return HTTPException(500, "Something went wrong. The server's log says where.")


@contextmanager
def logged_if_unstored(what_is_lost: str) -> Iterator[None]:
    """For a record that is not worth a user's answer: if the store cannot take it, say so in the log and go on."""
    try:
        yield
    except ReadOnlyError:  # its owner knows
        pass
    except StoreError as error:
        log.error("%s. %s", what_is_lost, error)


def _validation_message(error: RequestValidationError) -> str:
    faults = []
    for fault in error.errors()[:_FAULTS_SHOWN]:
        field = ".".join(map(str, fault["loc"]))
        faults.append(f"{field[:100]}: {fault['msg']}")
    return f"{'; '.join(faults)}. /docs describes each request."


def error_json(error: HTTPException) -> dict[str, Any]:
    """An error as OpenAI's clients read it."""
    status = error.status_code
    kind = _ERROR_TYPES.get(status, "server_error" if status >= 500 else "invalid_request_error")
    return {"error": {"message": error.detail, "type": kind, "code": status}}


def error_reply(error: Exception) -> Response:
    http_error = as_http_error(error)
    return reply(error_json(http_error), http_error.status_code, http_error.headers)

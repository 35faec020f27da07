"""The one shape of an error, and which status each cause gets."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from graphmem import errors

RETRY_SECONDS = 5

_LONGEST_MESSAGE = 1000
_CODES = {
    400: "invalid",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    413: "too_large",
    415: "unsupported_media_type",
    422: "invalid",
    429: "backlog_full",
    500: "internal",
    503: "unavailable",
}
_CAUSES: dict[type[errors.GraphmemError], tuple[int, str]] = {  # subclasses come first
    errors.LimitError: (413, "too_large"),
    errors.AmbiguousNameError: (409, "ambiguous_name"),
    errors.InputError: (422, "invalid"),
    errors.NotFoundError: (404, "not_found"),
    errors.StoreVersionError: (409, "store_version"),
    errors.StoreError: (503, "store_unavailable"),
    errors.ModelError: (503, "model_unavailable"),
    errors.GraphmemError: (503, "unavailable"),
}


@dataclass(frozen=True)
class ErrorDetail:
    """`code` is for programs and `message` for people. `candidates` are the ids of an ambiguous name."""

    code: str
    message: str
    candidates: tuple[str, ...] = ()


@dataclass(frozen=True)
class Error:
    error: ErrorDetail


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {"model": Error, "description": HTTPStatus(status).phrase}
    for status in (400, 401, 403, 404, 409, 413, 415, 422, 429, 503)
}


def error_response(
    status: int,
    message: str,
    *,
    code: str | None = None,
    candidates: Sequence[str] = (),
    headers: Mapping[str, str] | None = None,
) -> Response:
    detail: dict[str, object] = {
        "code": code or _CODES.get(status, "invalid"),
        # A message may quote a lone surrogate, which many JSON parsers refuse.
        "message": message[:_LONGEST_MESSAGE].encode(errors="replace").decode(),
    }
    if candidates:
        detail["candidates"] = candidates
    retry = {"Retry-After": str(RETRY_SECONDS)} if status in (429, 503) else {}
    body = json.dumps({"error": detail}, ensure_ascii=False)
    return Response(body, status, {**retry, **(headers or {})}, "application/json")


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(errors.GraphmemError)
    async def ours(_: Request, error: errors.GraphmemError) -> Response:
        status, code = next(found for kind, found in _CAUSES.items() if isinstance(error, kind))
        return error_response(status, str(error), code=code, candidates=getattr(error, "candidates", ()))

    @app.exception_handler(HTTPException)
    async def refused(_: Request, error: HTTPException) -> Response:
        return error_response(error.status_code, error.detail, headers=error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        if isinstance(error.body, bytes) and error.body:
            return error_response(415, "send the body as JSON, with `Content-Type: application/json`")
        problems = error.errors()[:5]
        return error_response(
            413 if problems[0]["type"] == "too_long" else 422, "; ".join(map(_problem, problems))
        )


def _problem(found: Mapping[str, Any]) -> str:
    if found["type"] == "json_invalid":
        return f"the body is not JSON: {found['ctx']['error']} at position {found['loc'][-1]}"
    place = ".".join(str(part)[:50] for part in found["loc"][1:] or found["loc"])
    return f"{place}: {'there is no such field' if found['type'] == 'extra_forbidden' else found['msg']}"

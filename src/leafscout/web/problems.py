"""Every refusal is JSON with one sentence in `detail`."""

import sqlite3
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from leafscout.progress import note
from leafscout.web.cases.store import QueueFullError


class Problem(BaseModel):
    detail: str


_MEANINGS = {
    400: "The body is malformed, or the photo for a case or a heatmap cannot be read",
    401: "A token or key is missing or wrong",
    403: "With no token, the server answers only to an IP address or `localhost`",
    404: "No such case",
    408: "The upload took too long",
    413: "The upload is too large",
    422: "A field is missing or invalid",
    503: "The queue is full: try again after `Retry-After` seconds",
    507: "The case store is full or cannot be written",
}


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Problem, "description": _MEANINGS[status]} for status in statuses}


UPLOAD_PROBLEMS = problems(400, 408, 413, 503)


def explain_failures(app: FastAPI) -> None:
    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        # The default answer echoes the input, which may be a whole photo.
        causes = (f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors())
        return JSONResponse({"detail": "; ".join(causes)}, 422)

    @app.exception_handler(405)
    async def wrong_method(request: Request, _: Exception) -> JSONResponse:
        # Starlette's own answer names only the first of a path's methods.
        route = request.scope.get("route")
        methods = app.openapi()["paths"].get(getattr(route, "path", ""), ["get", "head"])
        allowed = ", ".join(methods).upper()
        return JSONResponse({"detail": f"use {allowed}"}, 405, {"Allow": allowed})

    @app.exception_handler(QueueFullError)
    @app.exception_handler(sqlite3.OperationalError)
    async def not_stored(_: Request, error: Exception) -> JSONResponse:
        note(f"The case store refused a request: {error}")
        return JSONResponse({"detail": f"nothing was stored: {error}"}, 507)

"""The server: the page, the diagnosis API and expert review."""

from functools import partial
from importlib.metadata import version
from pathlib import PurePosixPath

from fastapi import Depends, FastAPI, Response, UploadFile
from fastapi.security import HTTPBearer
from starlette.formparsers import MultiPartParser
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from leafscout.diagnosis.result import Diagnosis
from leafscout.reports.html import render_page
from leafscout.web.case_routes import adviser_routes, grower_routes
from leafscout.web.cases.store import CaseStore
from leafscout.web.examiner import Examiner, Shown
from leafscout.web.gate import Gate, Keys
from leafscout.web.limits import UPLOAD_BYTES_IN_MEMORY, Limits
from leafscout.web.page_files import served_page
from leafscout.web.problems import UPLOAD_PROBLEMS, explain_failures, problems

# Not left to `mimetypes`: on Windows it reads the registry, which can call scripts plain text.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".json": "application/json",
    ".png": "image/png",
    ".webmanifest": "application/manifest+json",
}
_ACCESS_TOKEN = HTTPBearer(scheme_name="access", description="The token in the growers' link.")
MultiPartParser.spool_max_size = UPLOAD_BYTES_IN_MEMORY


def create_app(
    examiner: Examiner, store: CaseStore, keys: Keys, limits: Limits, host_name: str = "localhost"
) -> FastAPI:
    app = FastAPI(
        title="leafscout",
        version=version("leafscout"),
        description=f"Uploads may be {limits.upload_bytes / 1e6:g} MB, "
        f"and {limits.queue_length} may be in the queue.",
        # FastAPI's own documentation pages load scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        telemetry={"auto_configure": False},
        form_limits={"max_files": 1, "max_fields": 8, "max_part_size": 2**16},
        responses=problems(401, 403, 422),
        generate_unique_id_function=lambda route: route.name,
    )
    # Inside the gate, for bodies that state no length: the gate's own refusal names the limit.
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=limits.upload_bytes)
    app.add_middleware(Gate, keys=keys, limits=limits, host_name=host_name)
    explain_failures(app)
    # The gate checks the token. This only tells readers of the OpenAPI document about it.
    token = [Depends(_ACCESS_TOKEN)] if keys.access else []

    @app.post("/api/diagnose", dependencies=token, responses=UPLOAD_PROBLEMS)
    async def diagnose(photo: UploadFile, leaves: bool = False) -> Diagnosis:
        """Diagnose one photo, and store nothing. A bad file has the status `unreadable`."""
        return await examiner.in_turn(
            partial(examiner.diagnose, name=photo.filename, leaves=leaves), photo
        )

    @app.post("/api/examine", dependencies=token, responses=UPLOAD_PROBLEMS)
    async def examine(photo: UploadFile) -> Shown:
        """What the page shows: the diagnosis with its leaves, a heatmap and a preview."""
        return await examiner.in_turn(partial(examiner.show, name=photo.filename), photo)

    @app.post("/api/evidence", dependencies=token, responses=UPLOAD_PROBLEMS)
    async def evidence(photo: UploadFile) -> list[list[float]]:
        """The likeliest label's heatmap: rows of weights from 0 to 1 that span the whole photo."""
        return await examiner.in_turn(examiner.evidence, photo)

    app.include_router(grower_routes(store, examiner, limits), dependencies=token)
    app.include_router(adviser_routes(store, examiner, keys))

    files = served_page(examiner.spec, limits)
    for name, content in files.items():
        _serve(app, f"/{name}", content, _MEDIA_TYPES[PurePosixPath(name).suffix])
    _serve(app, "/", files["index.html"], "text/html")
    _serve(
        app, "/docs", render_page("api.html", title="leafscout API", api=app.openapi()), "text/html"
    )
    return app


def _serve(app: FastAPI, path: str, content: bytes, media_type: str) -> None:
    async def file(_: object) -> Response:
        return Response(content, media_type=media_type)

    app.add_route(path, file, include_in_schema=False)

"""The HTTP side of expert review."""

from typing import Annotated, Literal

from fastapi import (
    APIRouter,
    Depends,
    Form,
    HTTPException,
    Path,
    Query,
    Request,
    Response,
    UploadFile,
)
from fastapi.security import APIKeyHeader, HTTPBearer

from leafscout.reports.pictures import encode, reduced
from leafscout.web.cases.case import Answer, Case, CasePage, review_labels
from leafscout.web.cases.store import CaseStore, Submission
from leafscout.web.examiner import Examiner
from leafscout.web.gate import Keys, presents, unauthorized
from leafscout.web.limits import MAX_NOTE_LENGTH, MAX_PLACE_LENGTH, Limits
from leafscout.web.problems import UPLOAD_PROBLEMS, problems

_MIN_KEY_LENGTH = 32
_PREVIEW_SIDE = 1500
_GROWER_KEY = APIKeyHeader(
    name="X-Grower-Key",
    scheme_name="grower",
    description=f"A random secret of {_MIN_KEY_LENGTH} characters or more, made by the client.",
)
_ADVISER_KEY = HTTPBearer(scheme_name="adviser", description="The key in the adviser's link.")
_JPEG: dict[int | str, dict[str, object]] = {200: {"content": {"image/jpeg": {}}}}


async def _grower(key: Annotated[str, Depends(_GROWER_KEY)]) -> str:
    if len(key) < _MIN_KEY_LENGTH:
        raise HTTPException(401, f"X-Grower-Key needs {_MIN_KEY_LENGTH} characters or more")
    return key


Grower = Annotated[str, Depends(_grower)]
Number = Annotated[int, Path(ge=1, le=10**15)]
Offset = Annotated[int, Query(ge=0, le=10**15)]


def grower_routes(store: CaseStore, examiner: Examiner, limits: Limits) -> APIRouter:
    router = APIRouter(prefix="/api/cases")

    def own_case(number: Number, grower: Grower) -> int:
        # Another grower's case is answered like one that does not exist.
        return _found(number if store.belongs_to(number, grower) else None)

    @router.post("", status_code=201, responses=UPLOAD_PROBLEMS | problems(507))
    async def send_case(
        grower: Grower,
        photo: UploadFile,
        note: Annotated[str, Form(max_length=MAX_NOTE_LENGTH)] = "",
        place: Annotated[str, Form(max_length=MAX_PLACE_LENGTH)] = "",
    ) -> Case:
        """Store a photo for the adviser. The case is on the disk before this answers."""

        def diagnose_and_store(content: bytes) -> Case:
            diagnosis = examiner.diagnose(content, photo.filename, leaves=True)
            if diagnosis.error:
                raise HTTPException(400, diagnosis.error)
            preview = encode(reduced(content, _PREVIEW_SIDE), "JPEG", quality=85)
            sent = Submission(content, preview, diagnosis, examiner.spec.tomato, note, place)
            return store.add(grower, sent, limits.waiting_cases)

        return await examiner.in_turn(diagnose_and_store, photo)

    @router.get("")
    def list_own_cases(grower: Grower, offset: Offset = 0) -> CasePage:
        """The cases sent with this key, newest first, with the adviser's answers."""
        return store.sent_by(grower, offset)

    @router.get("/{number}/photo", response_class=Response, responses=_JPEG | problems(404))
    def get_own_photo(own: Annotated[int, Depends(own_case)]) -> Response:
        """The photo of one's own case, upright and reduced."""
        return _preview(store, own)

    @router.delete("/{number}", status_code=204, responses=problems(404, 507))
    def withdraw_case(own: Annotated[int, Depends(own_case)]) -> None:
        """Erase one's own case, with its photo and any answer."""
        store.delete(own)

    return router


def adviser_routes(store: CaseStore, examiner: Examiner, keys: Keys) -> APIRouter:
    async def adviser_only(request: Request) -> None:
        if not presents(request, keys.adviser):
            raise unauthorized("only the adviser's key can review")

    router = APIRouter(
        prefix="/api/review", dependencies=[Depends(_ADVISER_KEY), Depends(adviser_only)]
    )
    labels = review_labels(examiner.spec)

    class Verdict(Answer, frozen=True):
        label: Literal[*labels]  # type: ignore[valid-type]

    @router.get("")
    def list_cases(
        state: Literal["waiting", "reviewed"] = "waiting", offset: Offset = 0
    ) -> CasePage:
        """Waiting cases come most urgent first, and then least sure. Reviewed ones newest first."""
        return store.waiting(offset) if state == "waiting" else store.reviewed(offset)

    @router.get("/{number}/photo", response_class=Response, responses=_JPEG | problems(404))
    def get_photo(number: Number) -> Response:
        """The photo of any case, upright and reduced."""
        return _preview(store, number)

    @router.put("/{number}", responses=problems(400, 404, 507))
    def review_case(number: Number, verdict: Verdict) -> Case:
        """Confirm or correct a case, in place of any earlier answer."""
        return _found(store.review(number, verdict))

    return router


def _preview(store: CaseStore, number: int) -> Response:
    return Response(_found(store.photo(number, "preview")), media_type="image/jpeg")


def _found[T](thing: T | None) -> T:
    if thing is None:
        raise HTTPException(404, "no such case")
    return thing

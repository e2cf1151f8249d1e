"""The routes that list, show, add and remove documents."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request, Response, UploadFile
from pydantic import TypeAdapter, ValidationError

from vera_retriever.errors import UsageError
from vera_retriever.serving import schemas
from vera_retriever.serving.jobs import Job, Lanes
from vera_retriever.serving.replies import as_json, as_picture, reply, wants_stream
from vera_retriever.serving.service import Service

_PAGE = "/documents/{document_id}/pages/{page}"
_JSON_OBJECT = TypeAdapter(dict[str, Any])

Picture = Annotated[schemas.ImageQuery, Query()]
FormText = Annotated[str | None, Form()]


def reading_routes(service: Service, lanes: Lanes) -> APIRouter:
    router = APIRouter(tags=["documents"])

    @router.get("/documents", response_model=list[schemas.Document])
    async def documents(request: Request, where: str | None = None) -> Response:
        """The documents, by source. `where` is a filter in JSON."""
        return await reply(request, lanes.pages, lambda _: service.documents(_object("where", where)))

    @router.get("/documents/{document_id}", response_model=schemas.Document)
    async def document(request: Request, document_id: str) -> Response:
        """One document, with the label and size of each page in `page_list`."""
        return await reply(request, lanes.pages, lambda _: service.document(document_id))

    @router.get(_PAGE)
    async def page_text(request: Request, document_id: str, page: int) -> Response:
        """A page's text, label and size."""
        return await reply(request, lanes.pages, lambda _: service.page(document_id, page))

    @router.get(f"{_PAGE}/image", response_class=Response)
    async def page_image(request: Request, document_id: str, page: int, query: Picture) -> Response:
        """The page as a JPEG, with each `box=x0,y0,x1,y1` highlighted."""
        return await reply(
            request,
            lanes.pages,
            lambda _: as_picture(service.image(document_id, page, query.box, query.size)),
        )

    @router.get(f"{_PAGE}/crop", response_class=Response)
    async def page_crop(request: Request, document_id: str, page: int, query: Picture) -> Response:
        """The part of the page that holds each `box=x0,y0,x1,y1`, as a JPEG."""
        return await reply(
            request, lanes.pages, lambda _: as_picture(service.crop(document_id, page, query.box, query.size))
        )

    @router.post("/documents/{document_id}/pdf", response_class=Response)
    async def highlighted_pdf(request: Request, document_id: str, body: schemas.PdfRequest) -> Response:
        """The whole document as a PDF, with highlight annotations."""

        def marked(_: Job) -> Response:
            return Response(service.pdf(document_id, body.highlights), media_type="application/pdf")

        return await reply(request, lanes.pages, marked)

    return router


def changing_routes(service: Service, lanes: Lanes, max_upload_bytes: int) -> APIRouter:
    router = APIRouter(tags=["documents"])

    @router.post(
        "/documents", status_code=201, response_model=schemas.Document, max_body_size=max_upload_bytes
    )
    async def upload(
        request: Request,
        file: list[UploadFile],
        metadata: FormText = None,
        password: FormText = None,
        ocr: FormText = None,
        ocr_language: FormText = None,
        stream: Annotated[bool, Form()] = False,
    ) -> Response:
        """Add one file. The status is 200 if the same file was there already."""
        if len(file) > 1:
            raise UsageError("Send one file in each request.")
        stream = wants_stream(request, stream)
        options = {"password": password, "ocr": ocr, "ocr_language": ocr_language}
        labels = _object("metadata", metadata)

        def add(_: Job) -> Any:
            added, is_new = service.upload(
                file[0].filename or "", file[0].file.read(), metadata=labels, **options
            )
            return added if stream else as_json(added, 201 if is_new else 200)

        return await reply(request, lanes.changes, add, stream)

    @router.delete("/documents/{document_id}", response_model=schemas.Document)
    async def delete(request: Request, document_id: str) -> Response:
        """Erase a document, with its text, pages and cached features."""
        return await reply(request, lanes.changes, lambda _: service.delete(document_id))

    return router


def refused_changes() -> APIRouter:
    """In place of `changing_routes`. They take no body, so an upload is refused before it is received."""
    router = APIRouter(include_in_schema=False)

    @router.post("/documents")
    @router.delete("/documents/{document_id}")
    async def refuse() -> Response:
        return as_json({"detail": "This server is read-only."}, 403)

    return router


def _object(name: str, text: str | None) -> dict[str, Any] | None:
    try:
        return None if text is None else _JSON_OBJECT.validate_json(text)
    except ValidationError:
        raise UsageError(f'{name} must be a JSON object, such as {{"year": 2024}}.') from None

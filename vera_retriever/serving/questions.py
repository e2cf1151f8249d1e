"""The routes that take a question."""

from typing import Any

from fastapi import APIRouter, Request, Response

from vera_retriever.serving import schemas
from vera_retriever.serving.jobs import Job, Lanes
from vera_retriever.serving.replies import as_picture, reply, wants_stream
from vera_retriever.serving.service import Service


def question_routes(service: Service, lanes: Lanes) -> APIRouter:
    router = APIRouter(tags=["questions"])

    @router.post("/search", response_model=list[schemas.Passage])
    async def search(request: Request, body: schemas.SearchRequest) -> Response:
        """The best passages, as `vera search --json` prints them."""
        stream = wants_stream(request, body.stream)
        return await reply(request, lanes.searches, lambda _: service.search(**body.options()), stream)

    @router.post("/ask", response_model=schemas.Answer)
    async def ask(request: Request, body: schemas.AskRequest) -> Response:
        """A checked answer, as `vera ask --json` prints it."""

        def answer(job: Job) -> dict[str, Any]:
            with service.ask(**body.options()) as pieces:
                job.stops_by(pieces.close)
                job.tell("evidence", [evidence.to_dict() for evidence in pieces.evidence])
                for piece in pieces:
                    job.tell("text", piece)
                return pieces.finish().to_dict()

        return await reply(request, lanes.answers, answer, wants_stream(request, body.stream))

    @router.post("/cite", response_model=list[schemas.Citation])
    async def cite(request: Request, body: schemas.CiteRequest) -> Response:
        """The place of each sentence of an answer, and whether the documents support it."""
        stream = wants_stream(request, body.stream)
        return await reply(request, lanes.searches, lambda _: service.cite(**body.options()), stream)

    @router.post("/documents/{document_id}/pages/{page}/heatmap", response_class=Response)
    async def heatmap(
        request: Request, document_id: str, page: int, body: schemas.HeatmapRequest
    ) -> Response:
        """The page as a JPEG, tinted by the model's attention for a question."""
        return await reply(
            request, lanes.answers, lambda _: as_picture(service.heatmap(document_id, page, body.question))
        )

    return router

"""A limited FastAPI app. Set HEADGATE_URL and HEADGATE_KEY, and run: python3 -m uvicorn example:app"""

from fastapi import FastAPI, Request

from headgate.asgi import HeadgateMiddleware, header

app = FastAPI()
# A real app gives the user that it has authenticated.
app.add_middleware(HeadgateMiddleware, user=lambda scope: header(scope, "X-User"))


@app.get("/items/{id}")
async def item(id: int, request: Request) -> dict[str, int | None]:
    return {"id": id, "remaining": request.state.headgate.remaining}

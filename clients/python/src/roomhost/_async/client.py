"""A node, its rooms and their turns."""

from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Mapping
from contextlib import aclosing
from functools import partial
from typing import Any, Self
from uuid import uuid4

import httpx

from .. import types
from .._drafts import Drafts
from .._errors import RoomhostError
from .._items import JournalItem, TurnItem
from .._paths import segment
from .api import AsyncApi
from .connection import Content, Token


async def _paged(get: Callable[..., Awaitable[Any]], member: str, by: str = "cursor") -> AsyncIterator[Any]:
    place: dict[str, object] = {}
    while True:
        page = await get(**place)
        for item in page[member]:
            yield item
        if page["next"] is None:
            return
        place = {by: page["next"]}


class AsyncRoomhost:
    """A node, or any node of a cluster. `api` has a method for each route.

    A `token` that is a function is called for the first request, and again when the node refuses what it
    gave. While the node is away, whatever can safely be sent again is, for `retry_for` seconds. Give
    `http` to set timeouts, proxies or certificates.
    """

    def __init__(
        self, url: str, token: Token, *, retry_for: float = 60, http: httpx.AsyncClient | None = None
    ) -> None:
        # A call or a start may take minutes, and each stream holds a connection.
        timeout, limits = httpx.Timeout(600, connect=10), httpx.Limits(max_connections=4096)
        self._http = http or httpx.AsyncClient(timeout=timeout, limits=limits)
        self.api = AsyncApi(url, token, self._http, retry_for)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self._http.aclose()

    def room(self, id: str) -> "AsyncRoom":
        """Sends nothing, so the room need not exist yet."""
        return AsyncRoom(self.api, id)

    def rooms(self, *, labels: Mapping[str, str] | None = None) -> AsyncIterator[types.Room]:
        """The rooms that have all of the labels, in order of id."""
        label = [f"{name}:{value}" for name, value in (labels or {}).items()]
        return _paged(partial(self.api.list_rooms, label=label), "rooms")

    def events(self, *, after: int | None = None) -> AsyncGenerator[types.Event, None]:
        """Every room's events from now on or, with `after=0`, all that are kept."""
        return self.api.follow("/v1/events", after)


class AsyncRoom:
    def __init__(self, api: AsyncApi, id: str) -> None:
        self.id = id
        self._api = api
        self._path = f"/v1/rooms/{segment(id)}"

    async def put(self, spec: types.RoomSpec) -> types.Room:
        """Creates the room, and then gives its `token` too, or replaces its spec."""
        return await self._api.put_room(self.id, spec)

    async def status(self) -> types.Room:
        return await self._api.get_room(self.id)

    async def delete(self) -> None:
        await self._api.delete_room(self.id)

    async def create_token(
        self, *, scopes: list[types.Scope], expires_in_ms: int | None = None
    ) -> types.ScopedToken:
        request: types.CreateTokenRequest = {"scopes": scopes}
        if expires_in_ms is not None:
            request["expiresInMs"] = expires_in_ms
        return await self._api.create_token(self.id, request)

    async def usage(self) -> types.Usage:
        return (await self._api.get_room_usage(self.id))["usage"]

    async def questions(self) -> list[types.Question]:
        return (await self._api.list_questions(self.id))["questions"]

    async def answer(self, question: int, answer: types.Answer) -> None:
        await self._api.answer_question(self.id, question, answer)

    async def diff(self, *, from_: int | None = None, to: int | None = None) -> types.Diff:
        return await self._api.get_diff(self.id, from_=from_, to=to)

    async def read_file(self, path: str) -> bytes:
        response = await self._api.get_file(self.id, path)
        if response.headers["content-type"] != "application/octet-stream":
            raise IsADirectoryError(path)
        return response.content

    async def write_file(self, path: str, content: str | Content) -> None:
        await self._api.put_file(self.id, path, content.encode() if isinstance(content, str) else content)

    async def prompt(
        self,
        prompt: str,
        *,
        metadata: dict[str, Any] | None = None,
        images: list[types.TurnRequestImagesItem] | None = None,
        idempotency_key: str | None = None,
    ) -> "AsyncTurn":
        """Returns once the turn is stored. With a key of your own, you too can safely ask again."""
        body: types.TurnRequest = {"prompt": prompt}
        if metadata is not None:
            body["metadata"] = metadata
        if images is not None:
            body["images"] = images
        key = idempotency_key or str(uuid4())
        accepted = await self._api.create_turn(self.id, body, idempotency_key=key, prefer="respond-async")
        return self.turn(accepted["turn"])

    def turn(self, number: int) -> "AsyncTurn":
        return AsyncTurn(self._api, self, number)

    def turns(self) -> AsyncIterator[types.Turn]:
        """Newest first."""
        return _paged(partial(self._api.list_turns, self.id), "turns")

    def journal(self, *, after: int = 0, turn: int | None = None) -> AsyncIterator[types.Entry]:
        """The entries that there are now."""
        return _paged(partial(self._api.read_journal, self.id, after=after, turn=turn), "entries", "after")

    async def follow(self, *, after: int = 0, turn: int | None = None) -> AsyncGenerator[JournalItem, None]:
        """The entries that there are, one `synced`, and then all that happens."""
        drafts, synced = Drafts(), False
        async with aclosing(self._api.follow(f"{self._path}/journal", after, {"turn": turn})) as items:
            async for item in items:
                for each in drafts.take(item):
                    if not (synced and each["type"] == "synced"):
                        yield each
                synced = synced or item["type"] == "synced"

    def events(self, *, after: int | None = None) -> AsyncGenerator[types.Event, None]:
        return self._api.follow(f"{self._path}/events", after)


class AsyncTurn:
    """Iterate over it for its entries and deltas, from `turn.queued` to `turn.ended`.

    The deltas before a `message` or `thinking` add up to its text, unless a `discard` voids them.
    """

    def __init__(self, api: AsyncApi, room: AsyncRoom, number: int) -> None:
        self.room = room
        self.number = number
        self._api = api

    async def __aiter__(self) -> AsyncGenerator[TurnItem, None]:
        # A stream from 0 would have the node read all the earlier turns.
        if first := (await self._api.read_journal(self.room.id, turn=self.number, limit=1))["entries"]:
            async with aclosing(self.room.follow(after=first[0]["seq"] - 1, turn=self.number)) as items:
                async for item in items:
                    if item["type"] == "pruned":
                        break
                    if item["type"] != "synced":
                        yield item
                    if item["type"] == "turn.ended":
                        return
        raise RoomhostError("not_found", f"the journal of {self.room.id} has no turn {self.number}")

    async def outcome(self) -> types.Turn:
        """Waits for the turn's end. A turn that fails has an `error`, and raises nothing."""
        if (status := await self.status())["status"] not in ("queued", "running"):
            return status
        try:
            async for _ in self:
                pass
        except RoomhostError as error:
            # A reset erases the entries, and leaves the outcome.
            if error.code != "not_found":
                raise
        return await self.status()

    async def status(self) -> types.Turn:
        return await self._api.get_turn(self.room.id, self.number)

    async def steer(self, prompt: str) -> None:
        await self._api.steer_turn(self.room.id, self.number, {"prompt": prompt})

    async def cancel(self) -> bool:
        """False if the turn had already ended."""
        return (await self._api.cancel_turn(self.room.id, self.number))["cancelled"]

    async def diff(self) -> types.Diff:
        return await self._api.get_turn_diff(self.room.id, self.number)

"""Requests and streams that outlast a node's restart."""

from asyncio import sleep
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable, Mapping
from contextlib import aclosing
from typing import Any, TypeAlias

import httpx

from .._errors import RoomhostError, error_in, expecting_answer
from .._frames import FrameReader
from .._retries import Retries

Token: TypeAlias = str | Callable[[], Awaitable[str]]
Content: TypeAlias = bytes | AsyncIterable[bytes]

# A node sends a comment every 15 seconds, so a stream that is silent for this long is dead.
_STREAM_TIMEOUT = httpx.Timeout(10, read=45)


def _given(values: Mapping[str, Any] | None) -> dict[str, Any]:
    return {name: value for name, value in (values or {}).items() if value is not None}


class AsyncConnection:
    def __init__(self, url: str, token: Token, http: httpx.AsyncClient, retry_for: float) -> None:
        if httpx.URL(url).scheme not in ("http", "https"):
            raise ValueError("the node's URL must start with http:// or https://")
        self._url = url.rstrip("/")
        self._token_source = token
        self._token: str | None = None
        self._http = http
        self._retry_for = retry_for

    async def request(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, Any] | None = None,
        headers: Mapping[str, Any] | None = None,
        json: object = None,
        content: Content | None = None,
        stream: bool = False,
    ) -> httpx.Response:
        """Any request. With `stream`, the caller reads the response and closes it."""
        repeatable = method in ("GET", "HEAD") or "idempotency-key" in map(str.lower, _given(headers))
        # An upload from an iterator cannot be read twice.
        renews_token = callable(self._token_source) and isinstance(content, bytes | None)
        retries = Retries(self._retry_for, repeatable, renews_token)
        while True:
            try:
                return await self._send(method, path, query, headers, stream, json=json, content=content)
            except RoomhostError as error:
                await sleep(retries.delay_after(error))

    async def follow(
        self, path: str, after: int | None, query: Mapping[str, Any] | None = None
    ) -> AsyncGenerator[Any, None]:
        """The events of a stream, which it opens again from the last id whenever it ends."""
        retries = Retries(self._retry_for, repeatable=True, renews_token=callable(self._token_source))
        while True:
            frames = FrameReader(after)
            headers = {"Accept": "text/event-stream", "Last-Event-ID": after}
            try:
                response = await self._send("GET", path, query, headers, True, timeout=_STREAM_TIMEOUT)
                async with aclosing(response):
                    if not response.headers.get("content-type", "").startswith("text/event-stream"):
                        raise error_in(response)
                    with expecting_answer():
                        async for chunk in response.aiter_bytes():
                            retries.reset()
                            for event in frames.read(chunk):
                                yield event
                raise RoomhostError("unavailable", "the node ended the stream", retryable=True)
            except RoomhostError as error:
                after = frames.last_id
                await sleep(retries.delay_after(error))

    async def _send(
        self,
        method: str,
        path: str,
        query: Mapping[str, Any] | None,
        headers: Mapping[str, Any] | None,
        stream: bool,
        **options: Any,
    ) -> httpx.Response:
        source = self._token_source
        token = self._token = self._token or (source if isinstance(source, str) else await source())
        given = _given(headers) | {"Authorization": f"Bearer {token}"}
        sent = {name: str(value).strip() for name, value in given.items()}
        for name, value in sent.items():
            # httpx's own complaint would quote the value, which may be the token.
            if not (value.isascii() and value.isprintable()):
                self._token = None
                raise ValueError(f"the header {name} must be printable ASCII")
        url = self._url + path
        request = self._http.build_request(method, url, params=_given(query) or None, headers=sent, **options)
        with expecting_answer():
            response = await self._http.send(request, stream=stream)
            if response.is_success or response.status_code == httpx.codes.NOT_MODIFIED:
                return response
            await response.aread()
        if response.status_code == httpx.codes.UNAUTHORIZED:
            self._token = None
        raise error_in(response)

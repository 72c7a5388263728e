"""The one exception for a request that did not succeed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx


class RoomhostError(Exception):
    """Rely on `code`; `detail` is for people. `status` is `None` if no answer came."""

    def __init__(
        self,
        code: str,
        detail: str,
        status: int | None = None,
        retryable: bool = False,
        upstream: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail
        self.status = status
        self.retryable = retryable
        self.upstream = upstream

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"


def error_in(response: httpx.Response) -> RoomhostError:
    status = response.status_code
    if response.headers.get("content-type", "").startswith("application/problem+json"):
        problem = response.json()
        if "code" in problem:
            retryable, upstream = problem.get("retryable", False), problem.get("upstream")
            return RoomhostError(problem["code"], problem.get("detail", ""), status, retryable, upstream)
    # A proxy has answered in the node's place.
    passing = status in (429, 502, 503, 504)
    detail = f"HTTP {status} {response.reason_phrase}"
    return RoomhostError("unavailable" if passing else "internal", detail, status, passing)


@contextmanager
def expecting_answer() -> Iterator[None]:
    try:
        yield
    except httpx.TransportError as cause:
        raise RoomhostError("unavailable", f"no answer from the node: {cause!r}", retryable=True) from cause

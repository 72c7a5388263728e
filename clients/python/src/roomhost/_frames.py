"""Reads a node's server-sent events."""

import json
from collections.abc import Iterator
from typing import Any


class FrameReader:
    """It splits bytes, since httpx's `iter_lines` also splits at U+2028 and the like in a text."""

    def __init__(self, last_id: int | None) -> None:
        self.last_id = last_id
        self._unread = bytearray()
        self._fields: dict[str, str] = {}

    def read(self, chunk: bytes) -> Iterator[Any]:
        """The data of each event that `chunk` completes, with the event's name as its `type`."""
        self._unread += chunk
        if b"\n" not in chunk:
            return
        *lines, self._unread = self._unread.split(b"\n")
        for line in lines:
            if line:
                name, _, value = line.decode().partition(": ")
                self._fields[name] = value
                continue
            fields, self._fields = self._fields, {}
            if "id" in fields:
                self.last_id = int(fields["id"])
            if "data" in fields:
                yield {"type": fields["event"], **json.loads(fields["data"])}

"""The texts that an agent is writing.

A new stream repeats a text from its start, and so may an agent that was resumed. A replay leaves deltas out.
The caller gets each part once all the same.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from ._items import Delta, Discard, JournalItem, Kind


@dataclass
class _Draft:
    turn: int
    kind: Kind
    given: str = ""
    #: How much of `given` has come again since the text last began anew.
    place: int = 0

    def add(self, text: str) -> Iterator[Delta | Discard]:
        if not text.startswith(self.given[self.place : self.place + len(text)]):
            text = self.given[: self.place] + text
            yield from self.discard()
        new = text[len(self.given) - self.place :]
        self.place += len(text)
        self.given += new
        if new:
            yield {"type": "delta", "turn": self.turn, "kind": self.kind, "text": new}

    def finish(self, text: str, cut: bool) -> Iterator[Delta | Discard]:
        # An agent may space its final text otherwise than its deltas.
        same = self.given.startswith(text) if cut else "".join(text.split()) == "".join(self.given.split())
        if text.startswith(self.given) or not same:
            self.place = 0
            if len(text) < len(self.given):
                yield from self.discard()
            yield from self.add(text)

    def discard(self) -> Iterator[Discard]:
        if self.given:
            yield {"type": "discard", "turn": self.turn, "kind": self.kind}
        self.given, self.place = "", 0


class Drafts:
    def __init__(self) -> None:
        self._open: dict[tuple[int, Kind], _Draft] = {}

    def take(self, item: JournalItem) -> Iterator[JournalItem]:
        """What the caller gets for that item of the node's."""
        if item["type"] == "delta":
            key = item["turn"], item["kind"]
            yield from self._open.setdefault(key, _Draft(*key)).add(item["text"])
            return
        if item["type"] == "message" or item["type"] == "thinking":
            key = item["turn"], item["type"]
            yield from self._open.pop(key, _Draft(*key)).finish(item["text"], "cut" in item)
        elif item["type"] == "synced" or item["type"] == "turn.resumed":
            for draft in self._open.values():
                draft.place = 0
        elif item["type"] == "turn.ended" or item["type"] == "pruned":
            for key in list(self._open):
                if item["type"] == "pruned" or item["turn"] == key[0]:
                    yield from self._open.pop(key).discard()
        yield item

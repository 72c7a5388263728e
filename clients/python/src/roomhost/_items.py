"""What a journal's stream has beside entries."""

from typing import Literal, TypeAlias, TypedDict

from . import types

Kind: TypeAlias = Literal["message", "thinking"]


class Delta(types.Delta):
    type: Literal["delta"]


class Discard(TypedDict):
    """The deltas of that kind since its last entry are void: a crash lost their text."""

    type: Literal["discard"]
    turn: int
    kind: Kind


class Synced(types.Synced):
    type: Literal["synced"]


class Pruned(types.Pruned):
    type: Literal["pruned"]


TurnItem: TypeAlias = types.Entry | Delta | Discard
JournalItem: TypeAlias = TurnItem | Synced | Pruned

"""A client for roomhost nodes. `roomhost.types` has the shapes of all that they take and give."""

from ._async.client import AsyncRoom, AsyncRoomhost, AsyncTurn
from ._errors import RoomhostError
from ._items import Delta, Discard, JournalItem, TurnItem
from ._sync.client import Room, Roomhost, Turn
from ._webhooks import WebhookVerificationError, verify_webhook

__all__ = [
    "AsyncRoom",
    "AsyncRoomhost",
    "AsyncTurn",
    "Delta",
    "Discard",
    "JournalItem",
    "Room",
    "Roomhost",
    "RoomhostError",
    "Turn",
    "TurnItem",
    "WebhookVerificationError",
    "verify_webhook",
]

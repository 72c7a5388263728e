"""Checks a webhook's signature, as Standard Webhooks describes it."""

import base64
import hmac
import json
import re
import time
from collections.abc import Iterable
from typing import Protocol

from .types import WebhookEvent

_TOLERANCE_SECONDS = 5 * 60


class WebhookVerificationError(Exception):
    """The request is not a fresh webhook from a node that has the secret."""


class _Headers(Protocol):
    """What the header classes of web frameworks have in common."""

    def items(self) -> Iterable[tuple[str, str]]: ...


def verify_webhook(secret: str, body: bytes, headers: _Headers) -> WebhookEvent:
    """Gives the webhook, or raises `WebhookVerificationError`. `body` must be the bytes as they came."""
    key = base64.b64decode(secret.strip().removeprefix("whsec_"), validate=True)
    if not key:
        raise ValueError("the webhook's secret is empty")

    given = {name.lower(): value for name, value in headers.items()}
    names = ("webhook-id", "webhook-timestamp", "webhook-signature")
    for name in names:
        if not re.fullmatch(r"[ -~]+", given.get(name, "")):
            raise WebhookVerificationError(f"the header {name} is missing or malformed")
    message_id, timestamp, signatures = (given[name] for name in names)
    if not re.fullmatch(r"\d{1,15}", timestamp) or abs(time.time() - int(timestamp)) > _TOLERANCE_SECONDS:
        raise WebhookVerificationError("the webhook-timestamp is not within five minutes of now")

    digest = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    expected = f"v1,{base64.b64encode(digest).decode()}"
    if not any(hmac.compare_digest(expected, each) for each in signatures.split()):
        raise WebhookVerificationError("no signature fits the secret")
    webhook: WebhookEvent = json.loads(body)
    return webhook

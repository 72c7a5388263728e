"""Whether a request is sent again, and when."""

import random
import time

import httpx

from ._errors import RoomhostError

_FIRST_DELAY_SECONDS = 0.1
_LONGEST_DELAY_SECONDS = 3.0


class Retries:
    """For one request or stream. It gives up `seconds` after the first of a run of failures."""

    def __init__(self, seconds: float, repeatable: bool, renews_token: bool) -> None:
        self._seconds = seconds
        self._repeatable = repeatable
        self._renews_token = renews_token
        self.reset()

    def reset(self) -> None:
        self._deadline: float | None = None
        self._delay = _FIRST_DELAY_SECONDS
        self._may_renew = self._renews_token

    def delay_after(self, error: RoomhostError) -> float:
        """The seconds to wait before the next attempt. Raises `error` if there is to be none."""
        if error.status == 401 and self._may_renew:
            self._may_renew = False
            return 0
        unsent = isinstance(error.__cause__, httpx.ConnectError | httpx.ConnectTimeout)
        # A room that failed to start is retryable too, but its caller should hear of that.
        passing = error.retryable and (error.code == "unavailable" or error.status == 429)
        if self._deadline is None:
            self._deadline = time.monotonic() + self._seconds
        left = self._deadline - time.monotonic()
        if left <= 0 or not (unsent or (passing and self._repeatable)):
            raise error
        delay, self._delay = self._delay, min(2 * self._delay, _LONGEST_DELAY_SECONDS)
        return min(left, delay * random.uniform(0.5, 1))

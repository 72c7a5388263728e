"""Each test runs in both forms, against the node of python.test.mjs."""

import faulthandler
import inspect
import json
import logging
import os
import socket
import unittest
from pathlib import Path
from uuid import uuid4

import httpx

from roomhost import AsyncRoomhost, Roomhost, RoomhostError

URL, TOKEN, WORKSPACES = os.environ["NODE_URL"], os.environ["NODE_TOKEN"], Path(os.environ["WORKSPACES"])


def have_node(wish):
    """After "kill" the node is dead. After "start" it is on its way."""
    input(f"{wish}\n")


def deltas_in(items):
    return "".join(item["text"] for item in items if item["type"] == "delta")


def entries_in(items):
    return [item for item in items if "seq" in item]


class BothForms:
    async def asyncSetUp(self):
        faulthandler.dump_traceback_later(120, exit=True)  # Only to end a test that hangs.
        self.responses = []
        self.answers_to_lose = 0
        http = self.Http(timeout=120, event_hooks={"response": [self.function(self.on_response)]})
        self.host = self.connect(TOKEN, http=http)
        self.room = await self.new_room()

    def on_response(self, response):
        self.responses.append(response)
        if self.answers_to_lose:
            self.answers_to_lose -= 1
            raise httpx.ReadError("the answer was lost")

    def cut_stream(self):
        self.responses[-1].extensions["network_stream"].get_extra_info("socket").shutdown(socket.SHUT_RDWR)

    async def new_room(self, **spec):
        room = self.host.room(uuid4().hex)
        await self.got(room.put({"workspace": str(WORKSPACES / room.id), **spec}))
        return room

    async def all(self, iterable):
        return [item async for item in self.each(iterable)]

    async def refusal(self, action):
        with self.assertRaises(RoomhostError) as raised:
            if inspect.isawaitable(result := action()):
                await result
        return raised.exception

    async def test_a_turn_goes_on_through_a_kill(self):
        gate = WORKSPACES / f"{self.room.id}.gate"
        script = f"QUIET\nCALL echo\nSTREAM 2\nSAY one\nWAIT {gate}\nSAY two"
        turn = await self.got(self.room.prompt(script))
        items = []
        async for item in self.each(turn):
            items.append(item)
            if item["type"] == "question.opened":
                self.assertEqual([item["id"]], [q["id"] for q in await self.got(self.room.questions())])
                await self.got(self.room.answer(item["id"], {"value": "Approve"}))
            if item["type"] == "delta" and deltas_in(items) == "one":
                have_node("kill")
                gate.touch()
                have_node("start")

        self.assertEqual(entries_in(items), await self.all(self.room.journal()))
        self.assertIn("turn.resumed", [item["type"] for item in items])
        self.assertEqual(deltas_in(items), "one\ntwo")
        outcome = await self.got(turn.outcome())
        self.assertEqual((outcome["status"], outcome["text"]), ("completed", "one\ntwo"))

    async def test_deltas_add_up_across_cut_streams(self):
        gates = [WORKSPACES / f"{self.room.id}.{n}" for n in range(2)]
        said = ["a🎉b\u2028c", "d\u0085e", "f"]
        script = "STREAM 2\nSAY {0}\nWAIT {3}\nSAY {1}\nWAIT {4}\nSAY {2}".format(*said, *gates)
        turn = await self.got(self.room.prompt(script))
        items = []
        async for item in self.each(turn):
            items.append(item)
            if item["type"] == "delta" and deltas_in(items) == said[0]:
                # The next stream repeats the message so far.
                self.cut_stream()
                gates[0].touch()
            elif item["type"] == "delta" and deltas_in(items) == "\n".join(said[:2]):
                # The next stream has only the finished message.
                self.cut_stream()
                gates[1].touch()
                await self.got(turn.outcome())

        self.assertEqual(deltas_in(items), "\n".join(said))
        self.assertEqual(entries_in(items), await self.all(self.room.journal()))
        self.assertEqual(deltas_in(await self.all(turn)), "\n".join(said))

        await self.got(self.host.api.reset_room(self.room.id))
        for gone in (turn, self.room.turn(99)):
            self.assertEqual((await self.refusal(lambda gone=gone: self.all(gone))).code, "not_found")

    async def test_only_what_is_safe_is_sent_again(self):
        self.answers_to_lose = 2
        turn = await self.got(self.room.prompt("SLEEP 100000", metadata={"ticket": 7}))
        self.assertEqual(len(self.responses), 4)
        listed = await self.all(self.room.turns())
        self.assertEqual([(each["turn"], each["metadata"]) for each in listed], [(1, {"ticket": 7})])

        self.answers_to_lose = 1
        error = await self.refusal(turn.cancel)
        self.assertEqual((error.code, error.status), ("unavailable", None))
        self.assertEqual((await self.got(turn.outcome()))["status"], "cancelled")
        self.assertEqual((await self.refusal(lambda: turn.steer("more"))).code, "not_running")

    async def test_retries_end_and_a_request_waits_for_the_next_node(self):
        have_node("kill")
        hasty = self.connect(TOKEN, retry_for=0.1).room(self.room.id)
        errors = [await self.refusal(hasty.status), await self.refusal(lambda: self.all(hasty.turn(1)))]
        have_node("start")
        self.assertEqual([error.code for error in errors], ["unavailable"] * 2)
        await self.got(self.room.delete())
        error = await self.refusal(self.room.status)
        self.assertEqual((error.code, error.status, error.retryable), ("not_found", 404, False))

    async def test_pages(self):
        label = f"a&b={uuid4()}"
        rooms = [await self.new_room(labels={"batch": label}) for _ in range(101)]
        listed = await self.all(self.host.rooms(labels={"batch": label}))
        self.assertEqual([room["id"] for room in listed], sorted(room.id for room in rooms))

        room = await self.new_room(agent={"command": "false"}, mcpServers={}, checkpoints=False)
        for _ in range(51):
            last = await self.got(room.prompt("fails"))
        self.assertEqual((await self.got(last.outcome()))["error"]["code"], "agent_failed")
        self.assertEqual([turn["turn"] for turn in await self.all(room.turns())], [*range(51, 0, -1)])
        self.assertEqual([entry["seq"] for entry in await self.all(room.journal(after=1))], [*range(2, 103)])

    async def test_a_token_is_kept_until_it_is_refused(self):
        token = (await self.got(self.room.create_token(scopes=["read"], expires_in_ms=600_000)))["token"]
        tokens = ["stale", token, "wrong", "sec\nret"]
        room = self.connect(self.function(lambda: tokens.pop(0))).room(self.room.id)
        self.assertEqual((await self.got(room.usage()))["cost"], 0)
        self.assertEqual((await self.refusal(lambda: room.prompt("hi"))).code, "forbidden")
        await self.got(self.host.api.rotate_token(room.id))
        self.assertEqual((await self.refusal(room.usage)).code, "unauthorized")
        with self.assertRaisesRegex(ValueError, "^the header Authorization must be printable ASCII$"):
            await self.got(room.usage())

    async def test_files_calls_and_events(self):
        api, room, path = self.host.api, self.room.id, "a b/#?%é.txt"
        await self.got(self.room.write_file(path, b"\xff\x00"))
        self.assertEqual((WORKSPACES / room / path).read_bytes(), b"\xff\x00")
        self.assertEqual(await self.got(self.room.read_file(path)), b"\xff\x00")
        with self.assertRaises(IsADirectoryError):
            await self.got(self.room.read_file("a b"))
        with self.assertRaises(ValueError):  # httpx would make this a DELETE of the room.
            await self.got(api.delete_file(room, ".."))
        await self.got(api.delete_file(room, "a b", recursive=True))
        self.assertEqual((await self.got(api.list_workspace(room)))["entries"], [])

        result = await self.got(api.call_tool(room, "f__echo", {"text": "hi"}))
        self.assertEqual(result["structuredContent"], {"text": "hi"})
        async for event in self.each(self.room.events(after=0)):
            if event["type"] == "call.ended":
                break
        self.assertEqual((event["tool"], event["outcome"]), ("f__echo", "ok"))


class LostText(unittest.TestCase):
    """A real model need not write the same again, as the scripted one does."""

    def told(self, *frames):
        entry = {"type": "turn.queued", "seq": 1, "turn": 1}

        def answer(request):
            if "limit" in request.url.params:
                return httpx.Response(200, json={"entries": [entry]})
            events = [(name, {"turn": 1, "kind": "message", "text": text}) for name, text in frames]
            body = "".join(f"event: {name}\ndata: {json.dumps(data)}\n\n" for name, data in events)
            return httpx.Response(200, text=body, headers={"content-type": "text/event-stream"})

        with Roomhost(URL, TOKEN, http=httpx.Client(transport=httpx.MockTransport(answer))) as host:
            items = [item for item in host.room("a").turn(1) if item["type"] in ("delta", "discard")]
        return [item.get("text") for item in items]

    def test_other_words_void_the_earlier_ones(self):
        resumed, end = ("turn.resumed", ""), ("turn.ended", "")
        for frames, told in [
            ([resumed, ("delta", "a"), ("delta", "x"), ("message", "axy")], ["abc", None, "ax", "y"]),
            ([resumed, ("delta", "ab"), ("message", "ab")], ["abc", None, "ab"]),
            ([("message", "a bc")], ["abc"]),
            ([], ["abc", None]),
        ]:
            with self.subTest(frames):
                self.assertEqual(self.told(("delta", "abc"), *frames, end), told)


class Plain(BothForms, unittest.IsolatedAsyncioTestCase):
    Http = httpx.Client

    def connect(self, token, **options):
        return self.enterContext(Roomhost(URL, token, **options))

    def function(self, plain):
        return plain

    async def got(self, value):
        return value

    async def each(self, iterable):
        for item in iterable:
            yield item


class Async(BothForms, unittest.IsolatedAsyncioTestCase):
    Http = httpx.AsyncClient

    def connect(self, token, **options):
        host = AsyncRoomhost(URL, token, **options)
        self.addAsyncCleanup(host.aclose)
        return host

    def function(self, plain):
        async def call(*arguments):
            return plain(*arguments)

        return call

    def got(self, awaitable):
        return awaitable

    def each(self, iterable):
        return iterable


logging.getLogger("asyncio").setLevel(logging.ERROR)  # The plain form blocks its test's loop.
unittest.main()

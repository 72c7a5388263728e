import assert from "node:assert/strict";
import { test } from "node:test";
import { shipping } from "./shipping.mjs";

test("a small order pays for shipping", () => assert.equal(shipping(1200), 495));
test("a large order ships free", () => assert.equal(shipping(8000), 0));

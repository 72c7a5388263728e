import { inCheckout } from "../node/commands/scene.mjs";

/** A config entry for the fixture server in that era, under its own names. */
export const fixtureServer = (era) => ({
  command: "node",
  args: [inCheckout("tests/conformance/fixture-server.mjs"), era],
  prefix: false,
  roots: true,
});

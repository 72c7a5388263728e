// All that a page needs. The build also bundles it as dist/browser.js, which imports nothing.
export type { Api, Options } from "./connection.js";
export { RoomhostError } from "./error.js";
export type { FollowOptions } from "./follow.js";
export type { PromptOptions, Room } from "./room.js";
export { Roomhost } from "./roomhost.js";
export type { components, operations, paths } from "./schema.js";
export type { Turn } from "./turn.js";
export type * from "./types.js";

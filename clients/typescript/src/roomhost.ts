import { type Api, Connection, type Options, paged } from "./connection.js";
import { Room } from "./room.js";
import type { Abortable, RoomStatus } from "./types.js";

/** A node, or any node of a cluster. */
export class Roomhost {
  /** Every route, as openapi-fetch types it. It gives `{data, error}`, and tries nothing again. */
  readonly api: Api;
  readonly #connection: Connection;

  constructor(options: Options) {
    this.#connection = new Connection(options);
    this.api = this.#connection.api;
  }

  /** Sends no request. */
  room(id: string): Room {
    return new Room(this.#connection, id);
  }

  /** The rooms that have all of the labels, in order of id. */
  rooms({ labels = {}, signal }: { labels?: Record<string, string> } & Abortable = {}): AsyncGenerator<RoomStatus, void> {
    const label = Object.entries(labels).map(([name, value]) => `${name}:${value}`);
    return paged(async (cursor?: string) => {
      const params = { query: { label, cursor } };
      const page = await this.#connection.repeatable((init) => this.api.GET("/v1/rooms", { ...init, params }), { signal });
      return [page.rooms, page.next];
    });
  }
}

// A room's files, as the API serves them.
/** @import { Room } from "./room.js" */
/** @import { FolderPage } from "./types.js" */
import { ApiError, overNetwork, startOf } from "./api.js";
import { bytesType, download, tarType } from "./download.js";

export const previewBytes = 64 * 1024;
const pageSize = 200;
const largestPage = 10_000;

/**
 * @typedef {{ name: string, encodedName?: string }[]} Path From the workspace.
 * @typedef {{ text: string, bytes: number }} Preview The start of a file, and its whole size.
 */

export class Workspace {
  #room;

  /** @param {Room} room */
  constructor(room) {
    this.#room = room;
  }

  /**
   * Only the answer tells whether a link leads to a folder or a file, so this asks for either.
   * @param {Path} path @param {number} atLeast Entries of a folder. @param {AbortSignal} signal
   * @returns {Promise<FolderPage | Preview>}
   */
  async read(path, atLeast, signal) {
    const limit = Math.min(Math.max(atLeast, pageSize), largestPage);
    const asking = { headers: { range: `bytes=0-${previewBytes - 1}` }, signal };
    try {
      const response = await this.#room.api.send("GET", `${this.#url(path)}?limit=${limit}`, asking);
      const { headers } = response;
      if (headers.get("content-type") !== bytesType) return await overNetwork(response.json(), signal);
      const bytes = Number(headers.get("content-range")?.split("/")[1] ?? headers.get("content-length"));
      return { text: (await startOf(response, previewBytes, signal)).text, bytes };
    } catch (error) {
      // An empty file has no first byte.
      if (error instanceof ApiError && error.status === 416) return { text: "", bytes: 0 };
      throw error;
    }
  }

  /** @param {Path} path @param {string} cursor @param {AbortSignal} signal @returns {Promise<FolderPage>} */
  readMore(path, cursor, signal) {
    return this.#room.api.get(`${this.#url(path)}?limit=${pageSize}&cursor=${encodeURIComponent(cursor)}`, signal);
  }

  /** A folder comes as an archive. @param {Path} path @param {AbortSignal} signal */
  download(path, signal) {
    const { api, id } = this.#room;
    return download(api, this.#url(path), path.at(-1)?.name ?? id, { accept: `${bytesType}, ${tarType}`, signal });
  }

  /**
   * Gives false if the name is taken. With the file's own type, the node would unpack an archive.
   * @param {Path} folder @param {File} file @param {{ replace?: boolean, signal?: AbortSignal }} how
   */
  async upload(folder, file, { replace, signal }) {
    const { api } = this.#room;
    const headers = { "content-type": bytesType, ...(!replace && { "if-none-match": "*" }) };
    try {
      await api.hold(() => api.send("PUT", this.#url([...folder, file]), { body: file, headers, signal }));
      return true;
    } catch (error) {
      if (error instanceof ApiError && error.status === 412) return false;
      throw error;
    }
  }

  /** @param {Path} path @param {boolean} recursive */
  async remove(path, recursive) {
    await this.#room.api.send("DELETE", `${this.#url(path)}?recursive=${recursive}`);
  }

  /** @param {Path} path */
  #url(path) {
    const names = path.map(({ name, encodedName }) => encodedName ?? encodeURIComponent(name));
    return [this.#room.path, "files", ...names].join("/");
  }
}

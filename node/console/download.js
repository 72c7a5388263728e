// Saving what the node sends. A link cannot carry the token, so the page fetches it first.
/** @import { Api } from "./api.js" */
import { overNetwork } from "./api.js";
import { h } from "./dom.js";

/** A blob's URL has the page's origin, so its type must be one that no browser shows. */
export const bytesType = "application/octet-stream";
export const tarType = "application/x-tar";

/**
 * @param {Api} api @param {string} path @param {string} name
 * @param {{ accept: string, signal?: AbortSignal }} asking
 */
export function download(api, path, name, { accept, signal }) {
  return api.hold(async () => {
    const response = await api.send("GET", path, { headers: { accept }, signal });
    const blob = await overNetwork(response.blob(), signal);
    const href = URL.createObjectURL(blob.slice(0, blob.size, bytesType));
    h("a", { href, download: blob.type === tarType ? `${name}.tar` : name }).click();
    URL.revokeObjectURL(href);
  });
}

// The blocks of a tool's result, or of a message of the agent.
import { h } from "./dom.js";
import { clipped, indented } from "./format.js";

const imageTypes = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/** @param {string} json */
export const jsonView = (json) => h("pre", {}, indented(json));

/** @param {any} block Whatever a server or the agent sent. */
export function blockView(block) {
  if (typeof block?.text === "string") return h("p", { class: "text" }, clipped(block.text));
  if (block?.type === "image" && imageTypes.includes(block.mimeType))
    return h("img", { alt: "An image", src: `data:${block.mimeType};base64,${block.data}` });
  if (block?.type === "thinking")
    return h("p", { class: "text thought" }, clipped(String(block.thinking)));
  if (block?.type === "toolCall")
    return h("pre", {}, `${block.name} `, indented(JSON.stringify(block.arguments ?? {})));
  return jsonView(JSON.stringify(block));
}

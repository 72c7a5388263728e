// The blocks of a tool's result, and other values that may be long.
import { h } from "./dom.js";
import { clipped, counted, indented, longestText } from "./format.js";

const imageTypes = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const mostBlocks = 100;

/** @param {string} json @param {number} most */
function jsonText(json, most) {
  const laidOut = json.length > most ? json : indented(json);
  return laidOut.length > most ? clipped(json, most) : laidOut;
}

/** @param {string} json */
export const jsonView = (json) => h("pre", {}, jsonText(json, longestText));

/** Says so if the journal has cut a value. @param {number | undefined} size Its full size. */
export const cutNote = (size) =>
  size !== undefined && h("small", {}, `Cut: the journal keeps only the start of ${counted(size, "byte")}.`);

/** @param {any} block Whatever a tool gave. @param {number} most */
function blockView(block, most) {
  if (typeof block?.text === "string") return h("p", { class: "text" }, clipped(block.text, most));
  if (block?.type === "image" && imageTypes.includes(block.mimeType))
    return h("img", { alt: "An image", src: `data:${block.mimeType};base64,${block.data}` });
  return h("pre", {}, jsonText(JSON.stringify(block), most));
}

/** Together they show no more text than one may. @param {unknown[]} blocks */
export function blockViews(blocks) {
  const views = [];
  for (let room = longestText; room > 0 && views.length < Math.min(blocks.length, mostBlocks); ) {
    const view = blockView(blocks[views.length], room);
    room -= view.textContent?.length ?? 0;
    views.push(view);
  }
  const more = blocks.length - views.length;
  return more > 0 ? [...views, h("small", {}, `${counted(more, "more block")} not shown`)] : views;
}

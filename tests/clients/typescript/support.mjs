import { RunningNode } from "../../node/api/node.mjs";

/** Kills the scene's node, and starts another on its port. */
export async function restart(scene, meanwhile) {
  const { host } = new URL(scene.node.url);
  await scene.node.kill();
  await meanwhile?.();
  return RunningNode.start(scene, { listen: host });
}

export async function all(items) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}

export const deltaText = (items) => items.flatMap((item) => (item.type === "delta" ? item.text : [])).join("");

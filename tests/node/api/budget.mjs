// Real OMP on a provider that the test runs, and the sums that a node gives.
import { after } from "node:test";
import { startProvider } from "../../peers/provider.mjs";

export const provider = await startProvider({ key: "sk-dummy" });
after(() => provider.close());

/** A thousand tokens cost a tenth of a cent as input, and a cent as output. */
export const agent = {
  model: "scripted",
  builtinTools: [],
  provider: {
    api: "openai-chat",
    url: `${provider.url}/v1`,
    key: "sk-dummy",
    prices: { input: 1, output: 10, cacheRead: 0, cacheWrite: 0 },
  },
};

export const usageOf = async (node, room) => (await node.get(`${room.path}/usage`, room)).usage;

/** Each group's key and input. */
export const inputsBy = async (node, query) =>
  (await node.get(`/v1/usage?groupBy=${query}`)).groups.map(({ key, usage }) => [key, usage.input]);

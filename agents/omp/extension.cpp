#include <roomhost/agents/omp/extension.hpp>

#include <roomhost/agents/omp/own_tools.hpp>
#include <roomhost/messages/tool_policy.hpp>

#include <fmt/core.h>

namespace roomhost::omp {
namespace {

/// OMP has no hook for these, so they wrap methods of its session, if it still has them.
///
/// A host tool is marked strict, which at OpenAI makes every parameter required and closes every
/// object. `PI_NO_STRICT` is no cure: it omits the mark, and the Responses API is then strict too.
///
/// Each delta of a stream carries the whole message so far, twice. Only its JSON is changed here.
///
/// A steer that is left in OMP's queue starts a run of its own, or joins the next prompt. So it is
/// taken only while a prompt runs, and dropped when that ends.
constexpr std::string_view session_wrappers = R"(
const wrapped = Symbol.for("roomhost.wrapped");
// The first to be prompted. The others are subagents.
let main;
let phase = "idle";

function dropSteers(session) {
  if (session !== main) return;
  phase = "idle";
  session.clearQueue?.();
}

function wrapSession(session) {
  if (!session || session[wrapped]) return;
  session[wrapped] = true;
  const { abort, prompt, refreshRpcHostTools, steer, subscribe } = session;
  session.prompt = function (...all) {
    main ??= this;
    dropSteers(this);
    if (this === main) phase = "running";
    return prompt.apply(this, all);
  };
  session.abort = function (...all) {
    dropSteers(this);
    return abort.apply(this, all);
  };
  session.steer = async function (text, ...rest) {
    if (main && (this !== main || phase === "awaiting jobs")) return steer.call(this, text, ...rest);
    if (phase === "idle") throw new Error("no prompt is running");
    const content = [{ type: "text", text }];
    this.agent.steer({ role: "user", content, steering: true, attribution: "user", timestamp: Date.now() });
  };
  if (refreshRpcHostTools)
    session.refreshRpcHostTools = function (tools, ...rest) {
      for (const tool of tools) Reflect.set(tool, "strict", false);
      return refreshRpcHostTools.call(this, tools, ...rest);
    };
  function deltaAlone() {
    const { type, delta } = this.assistantMessageEvent ?? {};
    return { type: this.type, assistantMessageEvent: { type, delta } };
  }
  if (subscribe)
    session.subscribe = function (listener, ...rest) {
      const marking = (event) => {
        if (event.type === "message_update")
          Reflect.defineProperty(event, "toJSON", { value: deltaAlone, configurable: true });
        else if (event.type === "tool_execution_start")
          Reflect.set(event, "mcpToolName", this.getToolByName?.(event.toolName)?.mcpToolName);
        else if (event.type === "agent_end" && event.isTerminal !== false) dropSteers(this);
        else if (event.type === "agent_end" && this === main && phase !== "idle") phase = "awaiting jobs";
        return listener(event);
      };
      return subscribe.call(this, marking, ...rest);
    };
}
)";

/// An image that a provider refuses stays in the conversation, and fails every later request. OMP
/// scales those of prompts and of its own tools, and drops what it cannot decode. The limits are
/// Anthropic's, which also refuses an image whose type is not the one stated.
constexpr std::string_view image_fitting = R"(
const longestEdge = 8000;
const mostBase64 = 5_000_000;
const mostDecodedPixels = 100_000_000;
const note = (text) => ({ type: "text", text: `[image ${text}]` });

async function fitImage(block) {
  const bytes = Buffer.from(block.data, "base64");
  const { width, height, format } = await new Bun.Image(bytes).metadata();
  const edge = Math.max(width, height);
  if (edge <= longestEdge && block.data.length <= mostBase64 && /^(png|jpeg|gif|webp)$/.test(format))
    return [{ ...block, mimeType: `image/${format}` }];
  if (width * height > mostDecodedPixels) return [note(`left out: ${width}x${height} is too large`)];
  for (let scale = Math.min(1, longestEdge / 2 / edge); ; scale /= 2) {
    const size = [width, height].map((side) => Math.max(1, Math.round(side * scale)));
    for (const type of ["png", "jpeg"]) {
      const encoded = await new Bun.Image(bytes).resize(...size)[type]().bytes();
      const data = Buffer.from(encoded).toString("base64");
      if (data.length > mostBase64) continue;
      const image = { type: "image", data, mimeType: `image/${type}` };
      return scale < 1 ? [note(`scaled from ${width}x${height} to ${size.join("x")}`), image] : [image];
    }
  }
}

async function fitImages({ content }) {
  if (!content?.some((block) => block.type === "image")) return;
  const fitted = [];
  for (const block of content) {
    if (block.type !== "image") fitted.push(block);
    else fitted.push(...(await fitImage(block).catch(() => [note("left out: it cannot be read")])));
  }
  return { content: fitted };
}
)";

/// Every tool runs through this wrapper, from `eval` and through `xd://` too, with its final
/// arguments. OMP's own approval shows too little of them, and its `tool_call` hook asks about
/// parallel calls one by one. A subagent's built-in tools are approved with the `task` that starts
/// it.
///
/// The conversation is on disk before a tool runs, so a resumed agent knows what it was asked.
/// It ends where the host goes, or it would say that a call has failed which may have run.
constexpr std::string_view tool_wrapper = R"(
async function withHost(work) {
  try {
    return await work;
  } catch (error) {
    if (/^RPC client disconnected/.test(error?.message)) main.sessionManager.appendMessage = () => "";
    throw error;
  }
}

async function propose(tool, id, args) {
  const decision = typeof tool.approval === "function" ? tool.approval(args) : tool.approval;
  const details = describes ? [tool.formatApprovalDetails?.(args) ?? []].flat() : [JSON.stringify(args)];
  const title = [`Allow tool: ${tool.name}`, ...details].join("\n");
  const { name, mcpToolName } = tool;
  const proposal = { id, name, mcpToolName, arguments: args, tier: decision?.tier ?? decision, title };
  const answer = await withHost(main.extensionRunner.getUIContext().input(proposalTitle, JSON.stringify(proposal)));
  const { allowed, remark } = JSON.parse(answer ?? "{}");
  if (!allowed) throw new Error(remark || `Tool call denied: ${name}`);
  return remark;
}

async function runIfAllowed(tool, id, args, run) {
  const own = tool.runner === main.extensionRunner;
  const device = tool.name === "write" && /^xd:\/\/(.+)$/i.exec(String(args?.path).trim())?.[1];
  const askedLater = device && main.getToolByName(device) instanceof tool.constructor;
  if (own ? askedLater : !(hasRules && tool.mcpToolName)) return run();
  const remark = await propose(tool, id, args);
  let result;
  try {
    result = await run();
    return remark ? { ...result, content: [...result.content, { type: "text", text: remark }] } : result;
  } catch (error) {
    result = { content: [{ type: "text", text: String(error?.message) }], isError: true };
    throw remark ? new Error(`${error?.message}\n${remark}`) : error;
  } finally {
    const ending = () => JSON.stringify({ toolCallId: id, result: { ...result, details: undefined } });
    if (!own || id.startsWith("js-")) main.extensionRunner.getUIContext().notify(endingPrefix + ending());
  }
}

function wrapTools(Wrapper) {
  if (!Wrapper?.prototype.execute && asks) throw new Error("this OMP cannot ask before a call");
  if (!Wrapper || Wrapper[wrapped]) return;
  Wrapper[wrapped] = true;
  const { execute } = Wrapper.prototype;
  Wrapper.prototype.execute = async function (id, args, ...rest) {
    await main?.settleInFlightMessagePersistence?.();
    const run = () => withHost(execute.call(this, id, args, ...rest));
    return asks ? runIfAllowed(this, id, args, run) : run();
  };
}
)";

} // namespace

std::string extension_source(const AgentSpec& agent) {
  return fmt::format(R"(const asks = {}, hasRules = {}, describes = {};
const proposalTitle = "{}", endingPrefix = "{}";
{}{}{}
export default (omp) => {{
  wrapSession(omp.pi?.AgentSession?.prototype);
  wrapTools(omp.pi?.ExtensionToolWrapper);
  omp.on("tool_result", fitImages);
}};
)",
                     may_ask(agent), agent.approval_rules.has_value(),
                     agent.approval_rules || agent.approval != Approval::always, proposal_title,
                     ending_prefix, session_wrappers, image_fitting, tool_wrapper);
}

} // namespace roomhost::omp

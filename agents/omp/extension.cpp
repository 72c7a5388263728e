#include <roomhost/agents/omp/extension.hpp>

#include <fmt/core.h>

namespace roomhost::omp {
namespace {

/// OMP has no hook for these two, so they wrap methods of its session, if it still has them.
///
/// A host tool is marked strict, which at OpenAI makes every parameter required and closes every
/// object. `PI_NO_STRICT` is no cure: it omits the mark, and the Responses API is then strict too.
///
/// Each delta of a stream carries the whole message so far, twice. Only its JSON is changed here.
constexpr std::string_view session_wrappers = R"(
function wrapSession(session) {
  const wrapped = Symbol.for("roomhost.wrapped");
  if (!session || session[wrapped]) return;
  session[wrapped] = true;
  const { refreshRpcHostTools, subscribe } = session;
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

/// For `approval: "always"`. OMP's own way is a policy for each tool by name, to which a workspace
/// could add exemptions. A subagent has no one to ask: starting it is what gets approved.
constexpr std::string_view approval_of_all = R"(
  omp.on("tool_call", async ({ toolName, input }, context) => {
    const askedLater = toolName === "write" && String(input.path).startsWith("xd://mcp__");
    if (askedLater || !context.hasUI) return;
    const title = `Allow tool: ${toolName}\n${JSON.stringify(input)}`;
    if ((await context.ui.select(title, ["Approve", "Deny"])) !== "Approve")
      return { block: true, reason: `Tool call denied by user: ${toolName}` };
  });
)";

} // namespace

std::string extension_source(const AgentSpec& agent) {
  return fmt::format(R"({}{}
export default (omp) => {{
  wrapSession(omp.pi?.AgentSession?.prototype);
  omp.on("tool_result", fitImages);{}}};
)",
                     session_wrappers, image_fitting,
                     agent.approval == Approval::always ? approval_of_all : "");
}

} // namespace roomhost::omp

#include <roomhost/agents/omp/driver.hpp>

#include <roomhost/agents/bridge/result.hpp>
#include <roomhost/agents/launching.hpp>
#include <roomhost/agents/omp/command.hpp>
#include <roomhost/agents/omp/providers.hpp>
#include <roomhost/agents/omp/settings.hpp>
#include <roomhost/agents/omp/transcript.hpp>
#include <roomhost/messages/json/edit.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/tool_policy.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace roomhost::omp {
namespace {

constexpr std::size_t usual_frame_bytes = 1 * mib;
constexpr std::size_t smallest_frame_bytes = 1 * kib;
/// With these two, the line for a failed call fits the smallest frame however it is escaped.
constexpr std::size_t longest_call_id = 128;
constexpr std::size_t failure_line_overhead = 512;
/// How deep a payload lies in the frames that carry it.
constexpr std::size_t envelope_depth = 16;

/// OMP takes a leading `/` for a command.
std::string as_plain_text(const std::string& text, bool may_attach_files) {
  return (text.starts_with('/') ? " " : "") + (may_attach_files ? text : without_attachments(text));
}

/// `--tools` or `--no-tools` among the user's flags can make every tool a function.
bool surely_discovers_tools(const AgentSpec& agent) {
  return discovers_tools(agent) &&
         std::none_of(agent.args.begin(), agent.args.end(), [](const auto& word) {
           return word.starts_with("--tools") || word == "--no-tools";
         });
}

JsonObject host_tool(const Tool& tool, const AgentParameters& parameters) {
  JsonObject entry;
  entry.add("name", tool.agent_name).add("label", tool.label).add("description", tool.description);
  entry.add("loadMode", tool.load_mode == LoadMode::essential ? "essential" : "discoverable");
  return entry.add("parameters", parameters.schema());
}

Result<void> check_accepted(const std::map<std::string, AgentParameters>& offered,
                            const JsonView& accepted) {
  const auto mismatch = [](std::string_view what, std::string_view name) {
    return Error{Errc::agent_failed, fmt::format("the agent did not accept the tools exactly as "
                                                 "they were offered: {} {}",
                                                 in_quotes(name), what)};
  };
  std::map<std::string, int> times;
  for (const auto& [name, parameters] : offered)
    times.emplace(name, 0);
  for (const auto& element : accepted.elements()) {
    const auto name = element.string();
    if (!times.contains(name))
      return mismatch("is extra", name);
    if (++times[name] > 1)
      return mismatch("is there twice", name);
  }
  for (const auto& [name, count] : times)
    if (count == 0)
      return mismatch("is missing", name);
  return {};
}

std::vector<std::string> tools_in_state(JsonView state) {
  std::vector<std::string> names;
  for (const auto& tool : state["dumpTools"].elements())
    names.push_back(tool["name"].string());
  return names;
}

/// For a call from `eval`, OMP adds a note of its own as `i`, unless the tool has such a parameter.
bool has_eval_note(const Json& frame) {
  if (!frame["toolCallId"].string().starts_with("js-"))
    return false;
  const auto note = frame["arguments"]["i"];
  return note.equals("js prelude") || note.equals("py prelude");
}

std::string call_line(std::string_view type, const std::string& id, std::string_view key,
                      JsonView payload) {
  return JsonObject{}.add("type", type).add("id", id).add(key, payload).take();
}

bool speaks_to_anthropic(const AgentSpec& agent) {
  return agent.provider ? agent.provider->api == ProviderApi::anthropic
                        : agent.base_url.empty() && provider_of(agent.model) == "anthropic";
}

} // namespace

Driver::Driver(const AgentSpec& agent, const Limits& limits, NativeNames names,
               std::shared_ptr<const Secrets> secrets)
    : program_{agent.command.front()}, reads_freely_{has_builtin_tool(agent, "read") &&
                                                     !needs_approval(agent, {}, "read", false)},
      discovers_tools_{surely_discovers_tools(agent)}, function_rules_{speaks_to_anthropic(agent)
                                                                           ? SchemaRules::anthropic
                                                                           : SchemaRules::common},
      tool_results_{agent.tool_results}, limits_{limits}, names_{std::move(names)},
      secrets_{std::move(secrets)}, chunks_{ChunkJoiner::default_max_bytes,
                                            limits.json_depth + envelope_depth},
      runs_{secrets_}, frame_limit_given_{limits.agent_frame_bytes != 0} {
  if (!frame_limit_given_)
    limits_.agent_frame_bytes = usual_frame_bytes;
}

Steps Driver::read(const Json& frame) {
  const auto whole = chunks_.take(frame);
  if (!whole)
    return {step::Broken{whole.error()}};
  Steps out;
  dispatch(*whole, out);
  return with_changes(std::move(out));
}

void Driver::dispatch(const Json& frame, Steps& out) {
  const auto type = frame["type"].string();
  read_transcript(type, frame, *secrets_, out);
  runs_.read(type, frame, out);
  if (runs_.stopping())
    refuse_all(out);
  if (own_tools_.read(type, frame, runs_.stopping(), out))
    return;
  if (type == "ready")
    on_ready(frame, out);
  else if (type == "response")
    on_response(frame, out);
  else if (type == "host_tool_call")
    out.push_back(host_call(frame));
  else if (type == "host_tool_cancel")
    out.emplace_back(step::ToolCancelled{frame["targetId"].string()});
  else if (type == "extension_ui_request")
    dialogs_.read(frame, runs_.stopping(), out);
  else if (type == "agent_end")
    own_tools_.forget_all();
}

void Driver::refuse_all(Steps& out) {
  dialogs_.refuse_all(out);
  own_tools_.refuse_all(out);
}

step::Write Driver::request(std::string_view type, Request request, JsonObject command) {
  auto id = std::to_string(++requests_sent_);
  command.add("id", id).add("type", type);
  requests_.emplace(std::move(id), std::move(request));
  return {command.take()};
}

void Driver::on_ready(JsonView frame, Steps& out) {
  if (std::exchange(greeted_, true))
    return;
  if (const auto bytes = frame["maxFrameBytes"].integer(); bytes > 0 && !frame_limit_given_)
    limits_.agent_frame_bytes = std::max(static_cast<std::size_t>(*bytes), smallest_frame_bytes);
  // In version 1, OMP cuts the strings of a long frame, a tool's arguments among them.
  out.emplace_back(
      request("negotiate_protocol", {Purpose::negotiate}, JsonObject{}.add("protocolVersion", 2)));
}

void Driver::on_response(const Json& frame, Steps& out) {
  const bool success = frame["success"].is_true();
  auto found = requests_.extract(frame["id"].string());
  if (!found) {
    // OMP 18.2 leaves out the id for a line that it does not understand, which stays unanswered.
    if (!success && frame["id"].missing() &&
        (frame["command"].equals("parse") ||
         frame["error"].string().starts_with("Unknown command")))
      out.emplace_back(step::Broken{refusal(frame)});
    return;
  }
  auto& [purpose, offered] = found.mapped();
  const auto data = frame["data"];
  if (purpose == Purpose::offer) {
    auto result = success ? check_accepted(offered, data["toolNames"]) : refusal(frame);
    if (result)
      parameters_ = std::move(offered);
    else
      result.error().detail = secrets_->mask(result.error().detail);
    out.emplace_back(step::Offered{std::move(result)});
  } else if (purpose == Purpose::conversation) {
    const auto messages = data["messages"];
    out.emplace_back(step::Conversation{messages.is_array() ? Result<Json>{frame.share(messages)}
                                                            : refusal(frame)});
  } else if (purpose == Purpose::steer) {
    out.emplace_back(step::SteerHeld{success});
  } else if (!success) {
    out.emplace_back(step::Broken{refusal(frame)});
  } else if (purpose == Purpose::negotiate) {
    out.emplace_back(request("get_state", {Purpose::first_state}));
  } else if (purpose == Purpose::poll) {
    out.emplace_back(step::Polled{names_.count(tools_in_state(data))});
  } else {
    if (data["isSettled"].present())
      runs_.expect_prompt_results();
    out.emplace_back(step::Up{tools_in_state(data)});
  }
}

Error Driver::refusal(JsonView response) const {
  return {Errc::agent_failed, "the agent refused " +
                                  secrets_->excerpt(response["command"].string()) + ": " +
                                  secrets_->excerpt(response["error"].string())};
}

Step Driver::host_call(const Json& frame) const {
  const auto id = frame["id"];
  if (!id.is_string() || id.text().size() > longest_call_id)
    return step::Broken{{Errc::agent_failed, "the agent called a tool with no usable id"}};
  auto tool = frame["toolName"].string();
  const auto given = frame["arguments"];
  auto arguments = given.missing() ? Json::trusted("{}") : frame.share(given);
  const auto parameters = parameters_.find(tool);
  if (parameters != parameters_.end()) {
    if (has_eval_note(frame) && !parameters->second.schema()["properties"]["i"].present())
      arguments = without(arguments, "i").json();
    arguments = parameters->second.for_server(arguments);
  }
  return step::ToolCalled{id.string(), std::move(tool), std::move(arguments)};
}

Activity Driver::activity() const {
  if (dialogs_.any_open())
    return {ActivityKind::waiting, {}};
  if (auto tool = own_tools_.in_use(); !tool.empty())
    return {ActivityKind::tool, std::move(tool)};
  return {runs_.working() ? ActivityKind::thinking : ActivityKind::idle, {}};
}

/// Adds what has changed in activity and background work, ahead of the end of a prompt.
Steps Driver::with_changes(Steps steps) {
  if (!runs_.working())
    own_tools_.forget_all();
  auto at = std::find_if(steps.begin(), steps.end(), [](const Step& each) {
    return std::holds_alternative<step::PromptEnded>(each);
  });
  if (const bool busy = runs_.busy_by_itself(); std::exchange(reported_busy_, busy) != busy)
    at = std::next(steps.emplace(at, step::Background{busy}));
  if (auto now = activity(); now != reported_activity_) {
    reported_activity_ = now;
    steps.emplace(at, step::Doing{std::move(now)});
  }
  return steps;
}

Steps Driver::offer(const ToolList& tools) {
  JsonArray entries;
  Parameters offered;
  for (const auto& tool : *tools) {
    const bool is_function = tool.load_mode == LoadMode::essential || !discovers_tools_;
    const auto made = offered.try_emplace(tool.agent_name, tool.input_schema,
                                          is_function ? function_rules_ : SchemaRules::none);
    entries.add(host_tool(tool, made.first->second));
  }
  return {request("set_host_tools", {Purpose::offer, std::move(offered)},
                  JsonObject{}.add("tools", entries))};
}

Steps Driver::poll() {
  return {request("get_state", {Purpose::poll})};
}

Steps Driver::read_conversation() {
  return {request("get_messages", {Purpose::conversation})};
}

Steps Driver::prompt(const Prompt& prompt) {
  Steps out;
  refuse_all(out);
  runs_.prompt({as_plain_text(prompt.text, reads_freely_), prompt.images}, out);
  return with_changes(std::move(out));
}

Steps Driver::abort() {
  Steps out;
  refuse_all(out);
  runs_.abort(out);
  return with_changes(std::move(out));
}

Steps Driver::answer(const std::string& id, const Answer& answer) {
  Steps out;
  dialogs_.answer(id, answer, out);
  return with_changes(std::move(out));
}

Steps Driver::permit(const std::string& request, bool allowed, const std::string& remark) {
  Steps out;
  own_tools_.permit(request, allowed, remark, out);
  return out;
}

/// The extension refuses it unless a prompt is running.
Steps Driver::steer(const std::string& text) {
  return {request("steer", {Purpose::steer}, JsonObject{}.add("message", text))};
}

std::string Driver::result_line(const std::string& id, const Result<Json>& result) const {
  const auto line = [&](const Json& shaped) {
    return call_line("host_tool_result", id, "result", shaped);
  };
  const auto detail_bytes = (limits_.agent_frame_bytes - failure_line_overhead) / 2;
  const bool full = tool_results_ == ToolResults::full;
  if (!result) {
    const auto complaint = full ? argument_complaint(result.error(), *secrets_) : std::nullopt;
    return line(agent_failure(complaint.value_or(result.error()), detail_bytes));
  }
  const auto shaped = agent_result(*result, limits_, tool_results_);
  auto whole = line(shaped);
  // OMP reads lines of any length, whatever it announces. `resultBytes` bounds these.
  if (fits(whole.size()) ||
      (!frame_limit_given_ && (full || fits(whole.size() - image_bytes(shaped)))))
    return whole;
  if (full)
    if (auto shorter = line(agent_result(*result, limits_)); fits(shorter.size()))
      return shorter;
  const auto error =
      over_limit(Errc::limit_exceeded, "the tool's result is too large for the agent", limits_,
                 &Limits::agent_frame_bytes);
  return line(agent_failure(error, detail_bytes));
}

std::optional<std::string> Driver::progress_line(const std::string& id, JsonView progress) const {
  auto line = call_line("host_tool_update", id, "partialResult", agent_progress(progress));
  return fits(line.size()) ? std::optional{std::move(line)} : std::nullopt;
}

Error Driver::explain_exit(bool command_not_found, std::string_view detail) const {
  return omp::explain_exit(program_, command_not_found, secrets_->mask(detail));
}

} // namespace roomhost::omp

#include <roomhost/agents/acp/driver.hpp>

#include <roomhost/messages/functions.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <algorithm>

// From the agent's launch until it can take a prompt.

namespace roomhost::acp {
namespace {

constexpr Millis pause_after_listing{250};
/// An agent that is not known may list its tools only once it is prompted.
constexpr Millis listing_patience{5000};
constexpr std::size_t longest_session_id = 1024;

} // namespace

Steps Driver::start(const AgentSession& session, const ToolAccess& tools) {
  session_ = session.id;
  earlier_instructions_ = session.instructions;
  tools_ = tools;
  secrets_->add(tools.token);
  Steps out;
  request(Purpose::initialize, "initialize", initialize_params(), out);
  return out;
}

step::Broken Driver::refusal(std::string_view method, JsonView frame) const {
  return {{Errc::agent_failed,
           fmt::format("the agent refused {}: {}", method, error_text(frame["error"], *secrets_))}};
}

AgentCapabilities Driver::capabilities() const {
  auto has = profile_.capabilities;
  has.steering = greeting_.steers;
  has.images = greeting_.takes_images && takes_images_;
  has.resume = !greeting_.reopens_with.empty();
  return has;
}

void Driver::on_greeting(JsonView frame, Steps& out) {
  const auto result = frame["result"];
  if (!result.is_object())
    return out.push_back(refusal("initialize", frame));
  if (result["protocolVersion"].integer() != 1)
    return out.push_back(
        step::Broken{{Errc::agent_failed, "the agent does not speak version 1 of ACP"}});
  greeting_ = Greeting{result};
  if (options_.native)
    return open_session(out);
  phase_ = Phase::awaiting_offer;
  out.emplace_back(step::Up{.capabilities = capabilities(), .starting = true});
}

Steps Driver::offer(const ToolList& tools) {
  Steps out;
  auto taken = bridge_.offer(tools, out);
  if (taken && phase_ == Phase::awaiting_offer)
    open_session(out);
  else
    out.emplace_back(step::Offered{std::move(taken)});
  return out;
}

void Driver::open_session(Steps& out) {
  phase_ = Phase::opening;
  auto params = session_params(options_, greeting_, tools_);
  if (!session_.empty() && !greeting_.reopens_with.empty())
    return request(Purpose::reopen, greeting_.reopens_with, params.add("sessionId", session_), out);
  if (!std::exchange(session_, {}).empty())
    lost_conversation_ = {"conversation_lost", "the agent cannot open an earlier conversation"};
  request(Purpose::open, "session/new", params, out);
}

void Driver::on_session(bool reopened, JsonView frame, Steps& out) {
  const bool refused = !frame["error"].missing();
  if (refused && reopened) {
    lost_conversation_ = {"conversation_lost", refusal(greeting_.reopens_with, frame).error.detail};
    session_.clear();
    calls_.end_all(out);
    transcript_ = {};
    bridge_.forget_listing();
    return open_session(out);
  }
  if (refused)
    return out.push_back(refusal("session/new", frame));
  if (!reopened)
    session_ = frame["result"]["sessionId"].string();
  if (session_.empty() || session_.size() > longest_session_id)
    return out.push_back(
        step::Broken{{Errc::agent_failed, "the agent gave its session no usable id"}});
  calls_.end_all(out);
  transcript_.end_message();
  settle_instructions(reopened, out);
  // An agent would otherwise ask a model for a title, and perhaps one that the relay refuses.
  if (greeting_.takes_title && !reopened)
    request(Purpose::title, "session/set_title", in_session().add("title", "room"), out);
  else
    await_listing(out);
}

/// A conversation keeps the system prompt that it began with, so a change must be said in it.
void Driver::settle_instructions(bool reopened, Steps& out) {
  const auto& instructions = options_.instructions;
  const auto digest = name_digest(instructions);
  if (reopened && digest != earlier_instructions_)
    unsaid_instructions_ = instructions.empty()
                               ? "Your operator's earlier instructions no longer hold."
                               : "In place of your operator's earlier ones:\n" + instructions;
  else if (!reopened && !greeting_.takes_instructions)
    unsaid_instructions_ = instructions;
  out.emplace_back(step::SessionOpened{{session_, digest}});
}

/// A session can be open before the agent has its tools, and its first turn would then lack them.
void Driver::await_listing(Steps& out) {
  if (options_.native || bridge_.empty())
    return become_ready(out);
  phase_ = bridge_.listed() ? Phase::pausing : Phase::awaiting_listing;
  if (!bridge_.listed() && !profile_.is_known())
    out.emplace_back(step::Sleep{listing_patience});
  else if (bridge_.listed() && profile_.needs_pause_after_listing)
    out.emplace_back(step::Sleep{pause_after_listing});
  else if (bridge_.listed())
    become_ready(out);
}

void Driver::become_ready(Steps& out) {
  phase_ = Phase::ready;
  if (options_.native)
    out.emplace_back(step::Up{.capabilities = capabilities()});
  else
    out.emplace_back(step::Offered{});
}

bool Driver::note_failed_server(const Json& update, Steps& out) {
  if (profile_.failed_server == nullptr)
    return false;
  const auto name = profile_.failed_server(update["toolCallId"].string());
  if (name.empty())
    return false;
  ReportedCall call;
  call.update(update);
  const auto cause = secrets_->excerpt(result_text(call.result()));
  const auto server = std::ranges::find(options_.native_servers, name, &NativeServer::name);
  if (server == options_.native_servers.end())
    out.emplace_back(step::Broken{
        {Errc::agent_failed, "the agent could not reach the room's tools: " + cause, true}});
  else if (server->spec.required)
    out.emplace_back(step::Broken{{Errc::server_failed,
                                   fmt::format("the agent could not start server {}: {}",
                                               in_quotes(server->spec.name), cause),
                                   true}});
  failed_servers_.insert(name);
  return true;
}

Steps Driver::poll() {
  step::Polled polled{.counted = false};
  for (const auto& server : options_.native_servers)
    polled.tools[server.spec.name] = failed_servers_.contains(server.name) ? 0 : 1;
  return {std::move(polled)};
}

Error Driver::explain_exit(bool command_not_found, std::string_view detail) const {
  if (!command_not_found)
    return {Errc::agent_failed, "the agent " + secrets_->mask(detail)};
  const auto cure =
      profile_.is_known()
          ? fmt::format("run `roomhost install {}`, and leave agent.command out", profile_.name)
          : "install it, or correct agent.command";
  return {Errc::agent_failed,
          fmt::format("the agent's command {} was not found: {}", in_quotes(program_), cure)};
}

} // namespace roomhost::acp

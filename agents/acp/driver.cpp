#include <roomhost/agents/acp/driver.hpp>

#include <roomhost/agents/acp/rpc.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/tool_policy.hpp>

#include <fmt/core.h>

#include <algorithm>

// The frames of a session that is open. Opening it is in driver_start.cpp.

namespace roomhost::acp {

Driver::Driver(const Profile& profile, const AgentSpec& agent, const Limits& limits,
               SessionOptions options, std::shared_ptr<Secrets> secrets)
    : profile_{profile}, program_{profile.runs_program(agent) ? std::string{profile.program}
                                                              : agent.command.front()},
      takes_images_{agent.images.value_or(true)}, may_attach_files_{!agent.builtin_tools &&
                                                                    !asks_about_own_tools(agent)},
      options_{std::move(options)}, secrets_{std::move(secrets)}, bridge_{agent, limits, secrets_} {
}

void Driver::request(Purpose purpose, std::string_view method, const JsonObject& params,
                     Steps& out) {
  requests_.emplace(++requests_sent_, purpose);
  out.emplace_back(step::Write{invocation(method, params).add("id", requests_sent_).take()});
}

Steps Driver::read(const Json& frame) {
  Steps out;
  const auto method = frame["method"];
  const auto id = frame["id"];
  const auto params = frame["params"];
  // Both sides number their own requests, so only `method` tells them from responses.
  if (!method.is_string())
    on_response(frame, out);
  else if (!id.missing() && method.equals("session/request_permission"))
    calls_.ask(frame, live(), out);
  else if (!id.missing())
    out.emplace_back(step::Write{method_not_found(id)});
  else if (method.equals("session/update") &&
           (session_.empty() || params["sessionId"].equals(session_)))
    on_update(frame.share(params["update"]), out);
  return with_activity(std::move(out));
}

void Driver::on_response(const Json& frame, Steps& out) {
  const auto found = requests_.extract(frame["id"].integer().value_or(0));
  if (!found)
    return;
  switch (found.mapped()) {
  case Purpose::initialize:
    return on_greeting(frame, out);
  case Purpose::reopen:
  case Purpose::open:
    return on_session(found.mapped() == Purpose::reopen, frame, out);
  case Purpose::title:
    return await_listing(out);
  case Purpose::prompt:
    return on_prompt_ended(frame, out);
  case Purpose::steer:
    return on_steered(frame, out);
  }
}

/// Outside a prompt, an update is a replay or the agent's own business.
void Driver::on_update(const Json& update, Steps& out) {
  const auto type = update["sessionUpdate"].string();
  const bool is_thought = type == "agent_thought_chunk";
  const auto message = update["messageId"].string();
  const auto content = update["content"];
  const auto transcribe = [&](Transcript::Speaker speaker) {
    if (!is_thought && std::exchange(transcript_message_, message) != message)
      transcript_.end_message();
    transcript_.add(speaker, content, is_thought);
  };
  if (type == "user_message_chunk" && !run_) {
    const auto text = content["text"].string();
    if (std::ranges::none_of(profile_.own_messages,
                             [&](auto own) { return text.starts_with(own); }))
      transcribe(Transcript::Speaker::user);
  } else if (type == "agent_message_chunk" || is_thought) {
    transcribe(Transcript::Speaker::assistant);
    // Once it is stopped, an agent talks about the requests that were cut off.
    if (live())
      run_->say(content["text"].string(), is_thought, message, out);
  } else if (type == "tool_call" || type == "tool_call_update") {
    if (note_failed_server(update, out))
      return;
    if (live() && type == "tool_call")
      run_->on_call_started(out);
    if (calls_.read(update, run_.has_value(), out) && live())
      run_->on_call_ended();
  } else if (run_ && profile_.reports_failure != nullptr && profile_.reports_failure(update)) {
    run_->failed = true;
  }
}

/// Adds a change of activity, ahead of the end of a prompt.
Steps Driver::with_activity(Steps steps) {
  Activity now{ActivityKind::tool, bridge_.in_use()};
  if (now.tool.empty())
    now.tool = calls_.in_use();
  if (now.tool.empty())
    now.kind = run_ ? ActivityKind::thinking : ActivityKind::idle;
  if (std::exchange(reported_activity_, now) != now)
    steps.emplace(std::ranges::find_if(
                      steps, [](auto& each) { return holds_alternative<step::PromptEnded>(each); }),
                  step::Doing{std::move(now)});
  return steps;
}

// -- The bridge -----------------------------------------------------------------------------------

Steps Driver::read_tool_message(RequestId request, const Json& message) {
  Steps out;
  if (live() && message["method"].equals("tools/call"))
    run_->on_call_started(out);
  bridge_.read(request, message, live(), out);
  if (phase_ == Phase::awaiting_listing && bridge_.listed())
    await_listing(out);
  return with_activity(std::move(out));
}

Steps Driver::end_tool_request(RequestId request, bool answered) {
  Steps out;
  bridge_.end(request, answered, out);
  return with_activity(std::move(out));
}

Steps Driver::wake() {
  Steps out;
  if (phase_ == Phase::ready)
    bridge_.wake(out);
  else
    become_ready(out);
  return out;
}

// -- Prompts --------------------------------------------------------------------------------------

/// Agents take these for commands of their own, some after trimming. A word joiner is invisible,
/// and is no white space.
std::string Driver::as_plain_text(const std::string& text) const {
  const auto visible = std::ranges::find_if(text, [](char c) { return c > ' ' && c <= '~'; });
  const bool is_command = visible != text.end() && (*visible == '/' || *visible == '$');
  return (is_command ? "\u2060" : "") + (may_attach_files_ ? text : without_attachments(text));
}

JsonArray Driver::prompt_blocks(const Prompt& prompt) {
  JsonArray blocks;
  if (const auto instructions = std::exchange(unsaid_instructions_, {}); !instructions.empty())
    blocks.add(text_content(fmt::format("<instructions>\n{}\n</instructions>\n\n", instructions)));
  blocks.add(text_content(as_plain_text(prompt.text)));
  transcript_.end_message();
  transcript_.add(Transcript::Speaker::user, text_content(prompt.text).json());
  for (const auto& image : prompt.images) {
    JsonObject given;
    given.add("type", "image").add("mimeType", image.mime_type).add("data", image.data);
    const auto block = capabilities().images
                           ? given.json()
                           : text_content("\n[An image was left out: you take only text.]").json();
    blocks.add(block);
    transcript_.add(Transcript::Speaker::user, block);
  }
  return blocks;
}

bool Driver::remembers(const Prompt& prompt) const {
  return transcript_.last_prompt().ends_with(trim(as_plain_text(prompt.text)));
}

Steps Driver::prompt(const Prompt& prompt) {
  Steps out{step::Prompted{}};
  if (lost_conversation_)
    out.emplace_back(*std::exchange(lost_conversation_, std::nullopt));
  calls_.end_all(out);
  run_.emplace();
  request(Purpose::prompt, "session/prompt", in_session().add("prompt", prompt_blocks(prompt)),
          out);
  return with_activity(std::move(out));
}

void Driver::on_prompt_ended(JsonView frame, Steps& out) {
  bridge_.cancel_all(out);
  bridge_.answer_cancelled(out);
  calls_.end_all(out);
  for (auto& steer : steers_)
    steer.held = steer.held.value_or(false);
  answer_steers(out);
  std::exchange(run_, std::nullopt)->end(frame, *secrets_, out);
}

Steps Driver::abort() {
  if (!live())
    return {};
  run_->stopping = true;
  Steps out{step::Write{notification("session/cancel", in_session())}};
  calls_.refuse_all(out);
  bridge_.cancel_all(out);
  return with_activity(std::move(out));
}

/// ACP has no place for the remark.
Steps Driver::permit(const std::string& request, bool allowed, const std::string& /*remark*/) {
  Steps out;
  calls_.permit(request, allowed, out);
  return out;
}

Steps Driver::steer(const std::string& text) {
  if (!greeting_.steers)
    return {step::SteerHeld{.held = false, .supported = false}};
  Steps out;
  if (live()) {
    // Without this, a steer that comes too late starts a turn of its own.
    const JsonView only_now{R"({"steering":{"idleBehavior":"promptRequired"}})"};
    const auto blocks = JsonArray{}.add(text_content(as_plain_text(text)));
    request(Purpose::steer, "_session/steering",
            in_session().add("prompt", blocks).add("_meta", only_now), out);
    steers_.push_back({requests_sent_, text});
  } else {
    steers_.push_back({.held = false});
  }
  answer_steers(out);
  return out;
}

void Driver::on_steered(JsonView frame, Steps& out) {
  const auto steer = std::ranges::find(steers_, frame["id"].integer(), &Steer::request);
  if (steer != steers_.end())
    steer->held = frame["result"]["outcome"].equals("injected");
  answer_steers(out);
}

void Driver::answer_steers(Steps& out) {
  for (; !steers_.empty() && steers_.front().held; steers_.pop_front()) {
    auto& [request, text, held] = steers_.front();
    out.emplace_back(step::SteerHeld{*held});
    if (!*held)
      continue;
    transcript_.add(Transcript::Speaker::user, text_content(text).json());
    run_->hold_steer(std::move(text), calls_.asking());
  }
}

Steps Driver::read_conversation() {
  return {step::Conversation{transcript_.messages()}};
}

} // namespace roomhost::acp

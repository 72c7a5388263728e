#include <roomhost/agents/acp/run.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace roomhost::acp {
namespace {

constexpr std::size_t most_reply_bytes = 64 * mib;
constexpr std::size_t most_error_bytes = 64 * kib;
constexpr std::string_view between_messages = "\n\n";

Usage usage_of(JsonView usage) {
  const auto count = [&](std::string_view key) {
    return static_cast<std::uint64_t>(
        std::clamp<std::int64_t>(usage[key].integer().value_or(0), 0, std::int64_t{1} << 40));
  };
  return {count("inputTokens"), count("outputTokens"), count("cachedReadTokens"),
          count("cachedWriteTokens")};
}

} // namespace

std::string error_text(JsonView error, const Secrets& secrets) {
  auto text = error["message"].string();
  // The protocol's own SDK says only "Internal error", with the cause in here.
  if (const auto details = error["data"]["details"]; details.is_string())
    text += ": " + details.string();
  return secrets.excerpt(utf8_prefix(secrets.mask(text), most_error_bytes));
}

void Run::say(std::string delta, bool is_thought, const std::string& message, Steps& out) {
  if (delta.empty())
    return;
  if (!is_thought && !message.empty() && std::exchange(message_, message) != message &&
      !text_.empty()) {
    end_reply(out);
    asks_model_again();
  }
  report_steers(out);
  replying_ = true;
  if (is_thought)
    return out.push_back(step::Thought{std::move(delta)});
  const auto separator = std::exchange(has_said_, true) && text_.empty() ? between_messages : "";
  if (text_.size() < most_reply_bytes)
    text_ += delta;
  out.emplace_back(step::Said{std::string{separator} + delta, separator.size()});
}

void Run::on_call_started(Steps& out) {
  report_steers(out);
  end_reply(out);
}

void Run::end_reply(Steps& out) {
  if (std::exchange(replying_, false))
    out.emplace_back(step::Replied{std::exchange(text_, {})});
}

void Run::report_steers(Steps& out) {
  if (steers_sent_ == 0)
    return;
  end_reply(out);
  for (; steers_sent_ > 0; --steers_sent_, steers_.erase(steers_.begin()))
    out.emplace_back(step::Steered{std::move(steers_.front())});
}

void Run::end(JsonView response, const Secrets& secrets, Steps& out) {
  const auto result = response["result"];
  if (const auto usage = usage_of(result["usage"]); usage.tokens() > 0)
    out.emplace_back(step::Spent{usage});
  report_steers(out);
  const auto reason = result["stopReason"].string();
  const auto fail = [&](const std::string& why) {
    const Error error{Errc::agent_failed, "the agent could not finish the turn: " + why};
    out.emplace_back(
        step::PromptEnded{.status = TurnStatus::failed, .error = error, .unverified = true});
  };
  if (stopping || reason == "cancelled")
    return out.push_back(step::PromptEnded{TurnStatus::cancelled});
  if (!result.is_object())
    return fail(error_text(response["error"], secrets));
  if (failed)
    return fail(secrets.excerpt(text_));
  if (reason == "refusal")
    return fail("the model refused to go on");
  if (reason != "end_turn" && reason != "max_tokens")
    return fail("it stopped with " + secrets.excerpt(in_quotes(reason)));
  // An agent ends a turn only once its model has had every steer that it took.
  for (auto* held : {&steers_, &late_steers_})
    for (auto& steer : *held)
      out.emplace_back(step::Steered{std::move(steer)});
  out.emplace_back(step::PromptEnded{
      .status = TurnStatus::completed, .text = std::move(text_), .unverified = true});
}

} // namespace roomhost::acp

#include <roomhost/agents/omp/runs.hpp>

#include <roomhost/agents/omp/transcript.hpp>
#include <roomhost/messages/json/writer.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace roomhost::omp {
namespace {

/// A run of OMP's own can start just as a prompt is on its way, and the prompt is then refused.
constexpr int most_prompt_sends = 3;

std::string prompt_line(const std::string& id, const Prompt& prompt) {
  JsonObject command;
  command.add("id", id).add("type", "prompt").add("message", prompt.text);
  JsonArray images;
  for (const auto& image : prompt.images)
    images.add(
        JsonObject{}.add("type", "image").add("data", image.data).add("mimeType", image.mime_type));
  if (!images.empty())
    command.add("images", images);
  return command.take();
}

Usage usage_from(JsonView usage) {
  const auto tokens = [&](std::string_view key) {
    return static_cast<std::uint64_t>(std::max<std::int64_t>(usage[key].integer().value_or(0), 0));
  };
  return {tokens("input"), tokens("output"), tokens("cacheRead"), tokens("cacheWrite"),
          std::max(usage["cost"]["total"].number().value_or(0), 0.0)};
}

step::Spent spent_on(JsonView reply, const Usage& usage) {
  constexpr double day_ms = 86'400'000;
  const auto took = std::clamp(reply["duration"].number().value_or(0), 0.0, day_ms);
  const auto reason = reply["stopReason"];
  return {usage, Millis{static_cast<Millis::rep>(took)},
          reason.equals("error")     ? TurnStatus::failed
          : reason.equals("aborted") ? TurnStatus::cancelled
                                     : TurnStatus::completed,
          reply["model"].string()};
}

} // namespace

void Runs::prompt(Prompt prompt, Steps& out) {
  const bool busy = busy_by_itself();
  pending_ = Pending{std::move(prompt)};
  if (busy || stopping())
    send_abort(out);
  else
    send_prompt(out);
}

void Runs::abort(Steps& out) {
  if (pending_)
    pending_->aborted = true;
  if (pending_ && !sent())
    end("aborted", out);
  if (working() || unsettled_)
    send_abort(out);
}

void Runs::send_prompt(Steps& out) {
  pending_->id = fmt::format("prompt-{}", ++commands_);
  pending_->acknowledged = false;
  run_unwanted_ = false;
  separator_ = {};
  out.emplace_back(step::Write{prompt_line(pending_->id, pending_->prompt)});
  if (++pending_->sends == 1)
    out.emplace_back(step::Prompted{});
}

void Runs::send_abort(Steps& out) {
  if (stopping())
    return;
  abort_id_ = fmt::format("abort-{}", ++commands_);
  out.emplace_back(step::Write{JsonObject{}.add("id", abort_id_).add("type", "abort").take()});
}

void Runs::read(std::string_view type, JsonView frame, Steps& out) {
  if (type == "message_update")
    on_delta(frame["assistantMessageEvent"], out);
  else if (type == "message_end")
    on_message(frame["message"], out);
  else if (type == "response")
    on_response(frame, out);
  else if (type == "agent_start")
    on_run_start(out);
  else if (type == "agent_end")
    on_run_end(frame, out);
  else if (type == "prompt_result")
    on_prompt_result(frame, out);
  else if (type == "session_settled")
    unsettled_ = false;
}

void Runs::on_response(JsonView frame, Steps& out) {
  const auto id = frame["id"];
  if (stopping() && id.equals(abort_id_))
    return on_stopped(out);
  if (!sent() || !id.equals(pending_->id))
    return;
  if (!frame["success"].is_true())
    return on_rejected(frame["error"].string(), out);
  pending_->acknowledged = true;
  if (frame["data"]["agentInvoked"].is_false())
    end("stop", out);
}

/// An abort between two runs, or before the first, gives no other sign that the prompt is over.
void Runs::on_stopped(Steps& out) {
  abort_id_.clear();
  running_ = false;
  unsettled_ = unsettled_ && prompt_results_;
  if (sent()) {
    run_unwanted_ = !pending_->ran;
    end("aborted", out);
  } else if (pending_) {
    send_prompt(out);
  }
}

void Runs::on_rejected(const std::string& error, Steps& out) {
  const bool busy = error.find("already processing") != std::string::npos;
  if (busy && !pending_->aborted && pending_->sends < most_prompt_sends) {
    pending_ = Pending{std::move(pending_->prompt), {}, pending_->sends};
    return send_abort(out);
  }
  pending_->error = error;
  end("error", out);
}

void Runs::on_run_start(Steps& out) {
  running_ = true;
  if (sent())
    pending_->ran = true;
  else if (std::exchange(run_unwanted_, false))
    send_abort(out);
}

void Runs::on_run_end(JsonView frame, Steps& out) {
  running_ = false;
  const bool terminal = !frame["isTerminal"].is_false();
  if (prompt_results_) {
    unsettled_ = unsettled_ || !terminal;
    return;
  }
  unsettled_ = !terminal;
  // An end that comes before the acknowledgement is that of an earlier run.
  if (terminal && sent() && pending_->acknowledged)
    end(pending_->stop_reason, out);
}

void Runs::on_prompt_result(JsonView frame, Steps& out) {
  if (!sent() || !frame["id"].equals(pending_->id))
    return;
  unsettled_ = frame["sessionSettled"].is_false();
  if (const auto message = frame["error"]["message"]; message.is_string())
    pending_->error = message.string();
  end(frame["status"].string(), out);
}

void Runs::on_delta(JsonView event, Steps& out) {
  if (!event["type"].equals("text_delta"))
    return;
  const auto separator = std::exchange(separator_, {});
  out.emplace_back(step::Said{std::string{separator} + event["delta"].string(), separator.size()});
}

void Runs::on_message(JsonView message, Steps& out) {
  const bool own = message["role"].equals("assistant");
  // What subagents spend is in the result of the tool that ran them.
  const auto usage = own                                  ? message["usage"]
                     : message["toolName"].equals("task") ? message["details"]["usage"]
                                                          : JsonView{};
  if (usage.is_object())
    out.emplace_back(own ? spent_on(message, usage_from(usage)) : step::Spent{usage_from(usage)});
  if (!own)
    return;
  auto text = parts_of(message, "text");
  if (!text.empty())
    separator_ = "\n\n";
  if (!sent())
    return;
  pending_->stop_reason = message["stopReason"].string();
  pending_->error = message["errorMessage"].string();
  if (!text.empty())
    pending_->text = std::move(text);
}

/// `outcome` is a message's stop reason or a prompt's status, which share `aborted` and `error`.
void Runs::end(std::string_view outcome, Steps& out) {
  step::PromptEnded ended{TurnStatus::completed, std::move(pending_->text), {}};
  const bool finished = outcome == "stop" || outcome == "completed";
  if (outcome == "aborted" || (pending_->aborted && !finished)) {
    ended.status = TurnStatus::cancelled;
  } else if (outcome == "error") {
    ended.status = TurnStatus::failed;
    ended.error = Error{Errc::agent_failed, fmt::format("the agent could not finish the turn: {}",
                                                        secrets_->excerpt(pending_->error))};
  }
  pending_.reset();
  out.emplace_back(std::move(ended));
}

} // namespace roomhost::omp

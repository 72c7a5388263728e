#include <roomhost/agents/omp/transcript.hpp>

#include <fmt/core.h>

namespace roomhost::omp {

std::string parts_of(JsonView message, std::string_view type) {
  std::string text;
  for (const auto& part : message["content"].elements())
    if (part["type"].equals(type))
      text += part[type].string();
  return text;
}

void read_transcript(std::string_view type, JsonView frame, const Secrets& secrets, Steps& out) {
  if (type == "message_update") {
    if (const auto event = frame["assistantMessageEvent"]; event["type"].equals("thinking_delta"))
      out.emplace_back(step::Thought{event["delta"].string()});
  } else if (type == "message_end") {
    const auto message = frame["message"];
    if (message["role"].equals("assistant"))
      out.emplace_back(step::Replied{parts_of(message, "text"), parts_of(message, "thinking")});
    else if (message["role"].equals("user") && message["steering"].is_true())
      out.emplace_back(step::Steered{parts_of(message, "text")});
  } else if (type == "turn_start") {
    // The model is about to be called with them.
    out.emplace_back(step::ResultsKept{});
  } else if (type == "auto_retry_start") {
    out.emplace_back(step::Noted{
        "retry",
        fmt::format("attempt {} of {} follows in {} ms: {}", frame["attempt"].integer().value_or(0),
                    frame["maxAttempts"].integer().value_or(0),
                    static_cast<std::int64_t>(frame["delayMs"].number().value_or(0)),
                    secrets.excerpt(frame["errorMessage"].string()))});
  } else if (type == "auto_compaction_end" && !frame["skipped"].is_true() &&
             !frame["aborted"].is_true()) {
    const auto error = frame["errorMessage"];
    out.emplace_back(step::Noted{"compaction", error.is_string()
                                                   ? "it failed: " + secrets.excerpt(error.string())
                                                   : "the agent has shortened its conversation"});
  }
}

} // namespace roomhost::omp

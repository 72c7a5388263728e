#include <roomhost/node/commands/turn_view.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

std::string usage_line(const Usage& usage) {
  auto line = fmt::format("tokens: {} in, {} out", usage.input, usage.output);
  if (usage.cache_read != 0)
    line += fmt::format(", {} read from cache", usage.cache_read);
  if (usage.cache_write != 0)
    line += fmt::format(", {} written to cache", usage.cache_write);
  if (usage.cost > 0)
    line += fmt::format("; ${:.4f}", usage.cost);
  return usage.estimated ? line + " (estimated)" : line;
}

} // namespace

void TurnView::show(const Event& event) {
  if (const auto* text = std::get_if<event::TurnText>(&event.body); text && !missed_) {
    console_.print(text->delta);
    streamed_ = speaking_ = true;
  } else if (const auto* activity = std::get_if<Activity>(&event.body)) {
    show_activity(*activity);
  } else if (std::holds_alternative<event::Missed>(event.body) && !std::exchange(missed_, true)) {
    console_.end_line();
    console_.warn("stdout fell behind, so the answer will be printed whole when the turn ends");
  }
}

void TurnView::end(const TurnOutcome& outcome) {
  if (missed_ || !streamed_)
    console_.print(outcome.text);
  console_.end_line();
  if (outcome.usage.input != 0 || outcome.usage.output != 0)
    console_.progress(usage_line(outcome.usage));
}

void TurnView::show_activity(const Activity& activity) {
  if (activity.kind == ActivityKind::tool) {
    speaking_ = false;
    console_.progress(fmt::format("using {}", activity.tool.empty() ? "a tool" : activity.tool));
  } else if (activity.kind == ActivityKind::thinking && !speaking_) {
    console_.status("thinking...");
  }
}

} // namespace roomhost

#include <roomhost/node/mcp/client_channel.hpp>

#include <roomhost/messages/limits.hpp>

#include <utility>

namespace roomhost {
namespace {

constexpr std::size_t most_held_news_bytes = 256 * kib;

} // namespace

void HeldNews::hold(std::string message, Urgency urgency) {
  const auto size = message.size();
  if (urgency == Urgency::advisory ||
      (urgency == Urgency::update && bytes_ + size > most_held_news_bytes))
    return;
  if (messages_.insert(std::move(message)).second)
    bytes_ += size;
}

std::set<std::string> HeldNews::take() {
  bytes_ = 0;
  return std::exchange(messages_, {});
}

} // namespace roomhost

#include <roomhost/actors/mcp_server/client_channel.hpp>

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/limits.hpp>

#include <utility>

namespace roomhost {
namespace {

constexpr std::size_t most_held_news_bytes = 256 * kib;

} // namespace

void ClientReply::append(const Json& owner, JsonView part) {
  constexpr std::size_t worth_sharing = 16 * kib;
  if (large.present() || part.text().size() < worth_sharing) {
    append_json(text, part);
  } else {
    large = owner.share(part);
    large_at = text.size();
  }
}

std::string ClientReply::take_whole() {
  // With room for the line break that may follow.
  text.reserve(text.size() + large.text().size() + 1);
  return std::move(text.insert(large_at, large.text()));
}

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

#include <roomhost/messages/provider/reply_mask.hpp>

#include <algorithm>
#include <utility>

namespace roomhost::provider {

std::string ReplyMask::pass(std::string_view piece, bool in_error) {
  constexpr std::size_t shortest_real_key = 16;
  auto text = std::exchange(held_, {});
  text += piece;
  if (in_error || (key_.size() >= shortest_real_key && text.find(key_) != std::string::npos))
    text = secrets_.mask(text);
  // How much waits must not depend on whether it looks like a secret, or that would show.
  const auto unfinished = text.size() - (text.find_last_of("\r\n") + 1);
  const auto ready = text.size() - std::min(unfinished, secrets_.tail_bytes());
  held_ = text.substr(ready);
  text.resize(ready);
  return text;
}

} // namespace roomhost::provider

#include <roomhost/messages/ids.hpp>

#include <roomhost/messages/text.hpp>

#include <algorithm>

namespace roomhost {

bool RoomId::valid() const {
  return !value.empty() && value.size() <= 128 && is_alphanumeric(value.front()) &&
         std::all_of(value.begin(), value.end(),
                     [](char c) { return is_alphanumeric(c) || c == '_' || c == '.' || c == '-'; });
}

} // namespace roomhost

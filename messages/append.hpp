#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace roomhost {

/// Appends pieces of text, none of which lies in `out`. It makes room for all of them at once.
/// Where it is inlined, a literal's length need not be counted.
template <class... Pieces>
[[gnu::always_inline]] inline void append(std::string& out, const Pieces&... pieces) {
  const auto before = out.size();
  out.resize((before + ... + std::string_view{pieces}.size()));
  char* next = out.data() + before;
  const auto copy = [&](std::string_view piece) {
    next = std::copy(piece.begin(), piece.end(), next);
  };
  (copy(pieces), ...);
}

} // namespace roomhost

#pragma once

#include <roomhost/messages/limits.hpp>

namespace roomhost {

/// How much more one page of a list may hold. Its first item always fits, however large.
class PageLimit {
public:
  static constexpr std::size_t usual_bytes = 4 * mib;
  static constexpr std::size_t unlimited = SIZE_MAX;

  explicit PageLimit(std::size_t items, std::size_t bytes = usual_bytes)
      : items_{items}, bytes_{bytes} {}

  /// Counts an item of that size, if it fits.
  bool take(std::size_t bytes) {
    if (items_ == 0 || (begun_ && bytes > bytes_))
      return false;
    begun_ = true;
    --items_;
    bytes_ -= std::min(bytes, bytes_);
    return true;
  }

  std::size_t items_left() const { return items_; }

private:
  std::size_t items_;
  std::size_t bytes_;
  bool begun_ = false;
};

} // namespace roomhost

#include <roomhost/transport/message_buffer.hpp>

#include <roomhost/messages/limits.hpp>

#include <algorithm>
#include <memory>
#include <utility>

#include <sys/mman.h>
#include <unistd.h>

namespace roomhost {
namespace {

/// From this size on, a message is checked as it arrives.
constexpr std::size_t long_message_bytes = 16 * kib;
/// From this size on it grows in long strides, since untouched memory is free and a copy is not.
constexpr std::size_t huge_message_bytes = 512 * kib;
constexpr std::size_t huge_message_growth = 32;
/// glibc never reuses a block of this size, so each of its pages costs a fault.
constexpr std::size_t always_fresh_bytes = 32 * mib;

void make_room(std::string& text, std::size_t bytes) {
  std::string larger;
  larger.reserve(bytes);
  if (bytes >= always_fresh_bytes) {
    void* start = larger.data();
    std::align(getpagesize(), 1, start, bytes);
    madvise(start, bytes - bytes % getpagesize(), MADV_HUGEPAGE);
  }
  text = std::move(larger += text);
}

} // namespace

void MessageBuffer::append(std::string_view piece) {
  if (!overflow_ && piece.size() > max_bytes_ - text_.size())
    overflow_.emplace().scan(std::exchange(text_, {}));
  if (overflow_)
    return overflow_->scan(piece);
  const auto size = text_.size() + piece.size();
  try {
    if (size > text_.capacity() && size >= huge_message_bytes)
      make_room(text_, std::min(max_bytes_, size * huge_message_growth));
    text_ += piece;
  } catch (const std::bad_alloc&) {
    overflow_.emplace().scan(std::exchange(text_, {}));
    return overflow_->scan(piece);
  }
  if (size >= long_message_bytes)
    validator_.advance(text_);
}

std::optional<Incoming> MessageBuffer::finish() {
  auto validator = std::exchange(validator_, JsonValidator{max_depth_});
  if (const auto scanner = std::exchange(overflow_, std::nullopt))
    return Unreadable{Unreadable::Cause::too_large, scanner->answers()};

  auto text = std::exchange(text_, {});
  auto valid = validator.finish(text);
  if (valid)
    return std::move(*valid);

  IdScanner scanner;
  scanner.scan(text);
  if (!scanner.saw_object())
    return std::nullopt;
  const bool too_deep = valid.error().code == Errc::limit_exceeded;
  return Unreadable{too_deep ? Unreadable::Cause::too_deep : Unreadable::Cause::malformed,
                    scanner.answers()};
}

} // namespace roomhost

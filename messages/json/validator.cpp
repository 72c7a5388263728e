#include <roomhost/messages/json/validator.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

namespace roomhost {
namespace {

constexpr std::size_t large_container_bytes = 4096;
/// Enough for the parts of an envelope, such as `params` and its `arguments`.
constexpr std::size_t envelope_containers = 4;
/// A pass that stops further than this from the end has met a fault or an endless number.
constexpr std::size_t longest_unfinished_token = 256;

/// Flags those of eight bytes that are a quote, a backslash, a control character or not ASCII.
/// Only the lowest flag is exact.
std::uint64_t bytes_to_look_at(std::uint64_t word) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  const auto quote = (word ^ (ones * '"')) - ones;
  const auto backslash = (word ^ (ones * '\\')) - ones;
  const auto control = word - ones * 0x20;
  return (word | quote | backslash | control) & (ones * 0x80);
}

/// The first byte from `at` on that does not simply stand for itself in a string.
char* end_of_plain_run(char* at, const char* end) {
  for (std::uint64_t eight = 0; end - at >= 8; at += 8) {
    std::memcpy(&eight, at, 8);
    if (const auto flags = bytes_to_look_at(eight)) {
      if constexpr (std::endian::native == std::endian::little)
        return at + std::countr_zero(flags) / 8;
      break;
    }
  }
  while (static_cast<signed char>(*at) >= 0x20 && *at != '"' && *at != '\\')
    ++at;
  return at;
}

} // namespace

/// Reads tokens. It relies on the NUL that ends a std::string: no token holds one, so every scan
/// stops there.
class JsonValidator::Scanner {
public:
  Scanner(std::string& text, std::size_t offset, bool whole)
      : begin_{text.data()}, at_{begin_ + offset}, sound_{at_}, end_{begin_ + text.size()},
        whole_{whole} {}

  std::size_t offset() const { return at_ - begin_; }
  /// Where the last token, or character of a string, began.
  std::size_t sound_offset() const { return sound_ - begin_; }
  bool at_end() const { return at_ == end_; }
  char peek() const { return *at_; }

  void begin_token() {
    for (; *at_ <= ' ' && (*at_ == ' ' || *at_ == '\t' || *at_ == '\n' || *at_ == '\r'); ++at_)
      *at_ = ' ';
    sound_ = at_;
  }

  bool take(char wanted) {
    if (*at_ != wanted)
      return false;
    ++at_;
    return true;
  }

  bool rest_of_string() {
    for (;;) {
      sound_ = at_ = end_of_plain_run(at_, end_);
      if (take('"'))
        return true;
      if (!(take('\\') ? escape() : wide_character()))
        return false;
    }
  }

  /// A number at the end of what has arrived may yet go on.
  bool word_or_number() {
    return word("true") || word("false") || word("null") || (number() && (whole_ || !at_end()));
  }

private:
  bool escape() {
    if (!take('u'))
      return take('n') || take('"') || take('\\') || take('t') || take('r') || take('/') ||
             take('b') || take('f');
    for (int digit = 0; digit < 4; ++digit)
      if (!take_between('0', '9') && !take_between('a', 'f') && !take_between('A', 'F'))
        return false;
    return true;
  }

  bool wide_character() {
    const auto length = utf8_length(rest());
    if (length < 2)
      return false;
    at_ += length;
    return true;
  }

  bool number() {
    take('-');
    if (!take('0') && !digits())
      return false;
    if (take('.') && !digits())
      return false;
    if (!take('e') && !take('E'))
      return true;
    if (!take('+'))
      take('-');
    return digits();
  }

  bool digits() {
    const char* first = at_;
    while (take_between('0', '9')) {
    }
    return at_ != first;
  }

  bool word(std::string_view literal) {
    if (*at_ != literal.front() || !rest().starts_with(literal))
      return false;
    at_ += literal.size();
    return true;
  }

  bool take_between(char least, char most) { return *at_ >= least && *at_ <= most && take(*at_); }

  std::string_view rest() const { return {at_, static_cast<std::size_t>(end_ - at_)}; }

  char* begin_;
  char* at_;
  char* sound_;
  char* end_;
  bool whole_;
};

void JsonValidator::advance(std::string& text) {
  if (stalled_)
    return;
  checked_ = run({text, checked_, false}).sound_offset();
  stalled_ = text.size() - checked_ > longest_unfinished_token;
}

Result<Json> JsonValidator::finish(std::string& text) {
  const auto in = run({text, checked_, true});
  if (value_is_whole() && in.at_end()) {
    std::sort(extents_.begin(), extents_.end(),
              [](JsonExtent one, JsonExtent other) { return one.begin < other.begin; });
    return Json::trusted(std::move(text), std::move(extents_));
  }
  if (too_deep_)
    return Error{Errc::limit_exceeded,
                 fmt::format("JSON is nested too deeply (limits.jsonDepth is {})", max_depth_)};
  if (in.at_end())
    return Error{Errc::invalid_request, "JSON ends too early"};
  return Error{Errc::invalid_request, fmt::format("invalid JSON at byte {}", in.offset() + 1)};
}

/// Reads as far as it can, and returns where it stopped.
[[gnu::flatten]] JsonValidator::Scanner JsonValidator::run(Scanner in) {
  do {
    if (next_ != Next::rest_of_string && next_ != Next::rest_of_key)
      in.begin_token();
  } while (!value_is_whole() && step(in));
  return in;
}

/// Reads to the end of a member, or of a bracket or comma. A token that fails changes nothing here,
/// so it can be tried again when more has arrived.
bool JsonValidator::step(Scanner& in) {
  switch (next_) {
  case Next::comma_or_end:
    return in.take(',') ? then(closers_.back() == '}' ? Next::key : Next::value) : take_end(in);
  case Next::value_or_end:
    return take_end(in) || take_value(in);
  case Next::key_or_end:
    if (take_end(in))
      return true;
    [[fallthrough]];
  case Next::key:
    if (!in.take('"'))
      return false;
    next_ = Next::rest_of_key;
    [[fallthrough]];
  case Next::rest_of_key:
    if (!in.rest_of_string())
      return false;
    next_ = Next::colon;
    in.begin_token();
    [[fallthrough]];
  case Next::colon:
    if (!in.take(':'))
      return false;
    next_ = Next::value;
    in.begin_token();
    [[fallthrough]];
  case Next::value:
    if (!in.take('"'))
      return take_value(in);
    next_ = Next::rest_of_string;
    [[fallthrough]];
  case Next::rest_of_string:
    return in.rest_of_string() && then(Next::comma_or_end);
  }
  return false;
}

bool JsonValidator::take_value(Scanner& in) {
  if (in.take('"'))
    return then(Next::rest_of_string);
  const char opener = in.peek();
  if (opener != '{' && opener != '[')
    return in.word_or_number() && then(Next::comma_or_end);
  too_deep_ = closers_.size() >= max_depth_;
  if (too_deep_)
    return false;
  if (closers_.size() < openings_.size())
    openings_[closers_.size()] = in.offset();
  in.take(opener);
  closers_ += opener == '{' ? '}' : ']';
  return then(opener == '{' ? Next::key_or_end : Next::value_or_end);
}

bool JsonValidator::take_end(Scanner& in) {
  if (!in.take(closers_.back()))
    return false;
  closers_.pop_back();
  if (const auto depth = closers_.size(); depth < openings_.size())
    note({openings_[depth], in.offset()}, depth);
  return then(Next::comma_or_end);
}

/// Keeps the extent of a container that lookups would otherwise scan at length, or again and again.
void JsonValidator::note(JsonExtent container, std::size_t depth) {
  const bool of_envelope = (depth == 1 || depth == 2) && extents_.size() < envelope_containers;
  if (!of_envelope && container.end - container.begin < large_container_bytes)
    return;
  extents_.reserve(envelope_containers);
  extents_.push_back(container);
}

bool JsonValidator::then(Next next) {
  next_ = next;
  return true;
}

} // namespace roomhost

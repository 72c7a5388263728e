#include <roomhost/messages/json/validator.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <cstdint>
#include <cstring>

namespace roomhost {
namespace {

/// Whether any of eight bytes is a quote, a backslash, a control character or not ASCII.
bool needs_a_look(std::uint64_t word) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  const auto quote = (word ^ (ones * '"')) - ones;
  const auto backslash = (word ^ (ones * '\\')) - ones;
  const auto control = word - ones * 0x20;
  return ((word | quote | backslash | control) & (ones * 0x80)) != 0;
}

/// Relies on the NUL that ends a std::string: no token holds one, so every scan stops there.
class JsonValidator {
public:
  JsonValidator(std::string& text, std::size_t max_depth)
      : begin_{text.data()}, at_{begin_}, end_{begin_ + text.size()}, max_depth_{max_depth} {}

  Result<void> run() {
    if (document())
      return {};
    if (closers_.size() > max_depth_)
      return Error{Errc::limit_exceeded,
                   fmt::format("JSON is nested too deeply (limits.jsonDepth is {})", max_depth_)};
    if (at_ == end_)
      return Error{Errc::invalid_request, "JSON ends too early"};
    return Error{Errc::invalid_request, fmt::format("invalid JSON at byte {}", at_ - begin_ + 1)};
  }

private:
  bool document() {
    for (;;) {
      skip_space();
      if (*at_ == '{' || *at_ == '[') {
        closers_ += *at_++ == '{' ? '}' : ']';
        if (closers_.size() > max_depth_)
          return false;
        skip_space();
        if (*at_ != closers_.back()) {
          if (!key_if_in_object())
            return false;
          continue;
        }
      } else if (!scalar()) {
        return false;
      }
      for (skip_space(); !closers_.empty() && take(closers_.back()); skip_space())
        closers_.pop_back();
      if (closers_.empty())
        return at_ == end_;
      if (!take(',') || !key_if_in_object())
        return false;
    }
  }

  bool key_if_in_object() {
    if (closers_.back() != '}')
      return true;
    skip_space();
    if (!take('"') || !rest_of_string())
      return false;
    skip_space();
    return take(':');
  }

  bool scalar() {
    if (take('"'))
      return rest_of_string();
    return word("true") || word("false") || word("null") || number();
  }

  bool rest_of_string() {
    for (;;) {
      for (std::uint64_t eight = 0; end_ - at_ >= 8; at_ += 8) {
        std::memcpy(&eight, at_, 8);
        if (needs_a_look(eight))
          break;
      }
      while (static_cast<signed char>(*at_) >= 0x20 && *at_ != '"' && *at_ != '\\')
        ++at_;
      if (take('"'))
        return true;
      if (!(take('\\') ? escape() : wide_character()))
        return false;
    }
  }

  bool escape() {
    if (!take('u'))
      return take_any("\"\\/bfnrt");
    for (int digit = 0; digit < 4; ++digit)
      if (!take_any("0123456789abcdefABCDEF"))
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
    if (!take_any("eE"))
      return true;
    take_any("+-");
    return digits();
  }

  bool digits() {
    const char* first = at_;
    while (*at_ >= '0' && *at_ <= '9')
      ++at_;
    return at_ != first;
  }

  bool word(std::string_view literal) {
    if (!rest().starts_with(literal))
      return false;
    at_ += literal.size();
    return true;
  }

  bool take(char wanted) {
    if (*at_ != wanted)
      return false;
    ++at_;
    return true;
  }

  bool take_any(std::string_view wanted) {
    return wanted.find(*at_) != std::string_view::npos && take(*at_);
  }

  void skip_space() {
    for (; *at_ == ' ' || *at_ == '\t' || *at_ == '\n' || *at_ == '\r'; ++at_)
      *at_ = ' ';
  }

  std::string_view rest() const { return {at_, static_cast<std::size_t>(end_ - at_)}; }

  char* begin_;
  char* at_;
  char* end_;
  std::size_t max_depth_;
  std::string closers_;
};

} // namespace

Result<void> validate_json(std::string& text, std::size_t max_depth) {
  return JsonValidator{text, max_depth}.run();
}

} // namespace roomhost

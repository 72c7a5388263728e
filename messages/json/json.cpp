#include <roomhost/messages/json/json.hpp>

#include <roomhost/messages/json/validator.hpp>
#include <roomhost/messages/text.hpp>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <utility>

namespace roomhost {

struct JsonSource {
  std::string text;
  /// Of the containers that a lookup steps over, in order.
  std::vector<JsonExtent> extents;
};

namespace {

// These run only on validated text, so they never look for its end.

/// The end of the string that opens at `at`, in a text that ends at `end`.
const char* end_of_string(const char* at, const char* end) {
  for (;;) {
    at = static_cast<const char*>(std::memchr(at + 1, '"', end - at - 1));
    const char* backslashes = at;
    while (backslashes[-1] == '\\')
      --backslashes;
    if ((at - backslashes) % 2 == 0)
      return at + 1;
  }
}

const char* end_of_container(const char* at, const char* end) {
  std::size_t depth = 0;
  do {
    const char c = *at;
    if (c == '{' || c == '[')
      ++depth;
    else if (c == '}' || c == ']')
      --depth;
    at = c == '"' ? end_of_string(at, end) : at + 1;
  } while (depth > 0);
  return at;
}

/// It is inside a container.
const char* end_of_word_or_number(const char* at) {
  while (*at > ' ' && *at != ',' && *at != ']' && *at != '}')
    ++at;
  return at;
}

std::uint32_t code_unit(std::string_view digits) {
  std::uint32_t unit = 0;
  std::from_chars(digits.data(), digits.data() + 4, unit, 16);
  return unit;
}

void append_utf8(std::string& out, std::uint32_t point) {
  const int tail = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  const std::uint32_t lead = tail == 0 ? 0 : 0xFF80U >> tail;
  out += static_cast<char>(lead | (point >> (6 * tail)));
  for (int shift = 6 * (tail - 1); shift >= 0; shift -= 6)
    out += static_cast<char>(0x80U | ((point >> shift) & 0x3FU));
}

/// Decodes the escape that starts `text`, and returns its length.
std::size_t append_unescaped(std::string& out, std::string_view text) {
  if (text[1] != 'u') {
    const auto letter = std::string_view{"bfnrt"}.find(text[1]);
    out += letter == std::string_view::npos ? text[1] : "\b\f\n\r\t"[letter];
    return 2;
  }
  const auto unit = code_unit(text.substr(2));
  if ((unit & 0xFC00U) == 0xD800U && text.substr(6).starts_with("\\u")) {
    if (const auto low = code_unit(text.substr(8)); (low & 0xFC00U) == 0xDC00U) {
      append_utf8(out, 0x10000 + ((unit & 0x3FFU) << 10U) + (low & 0x3FFU));
      return 12;
    }
  }
  append_utf8(out, (unit & 0xF800U) == 0xD800U ? 0xFFFD : unit);
  return 6;
}

template <class Number>
std::optional<Number> whole_number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size())
    return std::nullopt;
  return value;
}

} // namespace

/// Yields a container's keys and values in turn. Each is empty after the last.
class JsonView::Cursor {
public:
  explicit Cursor(const JsonView& container)
      : at_{container.text_.data() + 1}, end_{container.text_.data() + container.text_.size()},
        source_{container.source_.get()} {}

  std::string_view key() {
    skip_separators();
    return *at_ == '"' ? take_until(end_of_string(at_, end_)) : std::string_view{};
  }

  std::string_view value() {
    skip_separators();
    if (*at_ == '"')
      return take_until(end_of_string(at_, end_));
    if (*at_ != '{' && *at_ != '[')
      return take_until(end_of_word_or_number(at_));
    const char* known = known_end();
    return take_until(known != nullptr ? known : end_of_container(at_, end_));
  }

private:
  void skip_separators() {
    while (*at_ == ':' || *at_ == ',' || *at_ <= ' ')
      ++at_;
  }

  std::string_view take_until(const char* end) { return {std::exchange(at_, end), end}; }

  /// Null unless the container that starts here has a known extent.
  const char* known_end() const {
    if (source_ == nullptr)
      return nullptr;
    const char* text = source_->text.data();
    const std::size_t offset = at_ - text;
    const auto found = std::partition_point(source_->extents.begin(), source_->extents.end(),
                                            [&](JsonExtent each) { return each.begin < offset; });
    return found != source_->extents.end() && found->begin == offset ? text + found->end : nullptr;
  }

  const char* at_;
  const char* end_;
  const JsonSource* source_;
};

bool JsonView::equals(std::string_view value) const {
  // An escape is longer than what it stands for.
  if (text_.size() < value.size() + 2 || !is_string())
    return false;
  // Up to its first escape, a string stands for itself.
  const char* inner = text_.data() + 1;
  std::size_t same = 0;
  while (same < value.size() && inner[same] == value[same] && inner[same] != '\\')
    ++same;
  if (inner[same] == '\\')
    return string() == value;
  return same == value.size() && text_.size() == same + 2;
}

JsonView JsonView::operator[](std::string_view key) const {
  if (!is_object())
    return {};
  Cursor cursor{*this};
  for (auto name = cursor.key(); !name.empty(); name = cursor.key())
    if (const auto value = cursor.value(); JsonView{name}.equals(key))
      return {value, source_};
  return {};
}

std::vector<JsonMember> JsonView::members() const {
  std::vector<JsonMember> found;
  if (!is_object())
    return found;
  found.reserve(8);
  Cursor cursor{*this};
  for (auto name = cursor.key(); !name.empty(); name = cursor.key())
    found.push_back({{name, source_}, {cursor.value(), source_}});
  return found;
}

std::vector<JsonView> JsonView::elements() const {
  std::vector<JsonView> found;
  if (!is_array())
    return found;
  Cursor cursor{*this};
  for (auto value = cursor.value(); !value.empty(); value = cursor.value())
    found.push_back({value, source_});
  return found;
}

std::string JsonView::string() const {
  if (!is_string())
    return {};
  auto rest = text_.substr(1, text_.size() - 2);
  if (rest.find('\\') == std::string_view::npos)
    return std::string{rest};
  std::string out;
  out.reserve(rest.size());
  for (auto at = rest.find('\\'); at != std::string_view::npos; at = rest.find('\\')) {
    out += rest.substr(0, at);
    rest.remove_prefix(at + append_unescaped(out, rest.substr(at)));
  }
  out += rest;
  return out;
}

std::optional<std::int64_t> JsonView::integer() const {
  return whole_number<std::int64_t>(text_);
}

std::optional<double> JsonView::number() const {
  return whole_number<double>(text_);
}

Result<Json> Json::parse(std::string text, std::size_t max_depth) {
  return JsonValidator{max_depth}.finish(text);
}

Json Json::trusted(std::string text, std::vector<JsonExtent> large) {
  auto bytes = std::make_shared<JsonSource>();
  bytes->text = std::move(text);
  bytes->extents = std::move(large);
  const auto whole = trim(bytes->text);
  return Json{whole, std::move(bytes)};
}

} // namespace roomhost

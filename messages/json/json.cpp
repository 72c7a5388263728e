#include <roomhost/messages/json/json.hpp>

#include <roomhost/messages/json/validator.hpp>
#include <roomhost/messages/text.hpp>

#include <algorithm>
#include <charconv>

namespace roomhost {

struct JsonSource {
  std::string text;
  /// Of the containers that a lookup steps over, in order.
  std::vector<JsonExtent> extents;
};

namespace {

// These run only on validated text, so they never look for its end.

/// The offset after the string that opens at `at`.
std::size_t end_of_string(std::string_view text, std::size_t at) {
  for (;;) {
    at = text.find('"', at + 1);
    std::size_t backslashes = 0;
    while (text[at - 1 - backslashes] == '\\')
      ++backslashes;
    if (backslashes % 2 == 0)
      return at + 1;
  }
}

/// The offset after the value that starts at `at`, inside a container.
std::size_t end_of_value(std::string_view text, std::size_t at) {
  if (text[at] == '"')
    return end_of_string(text, at);
  if (text[at] != '{' && text[at] != '[') {
    while (text[at] > ' ' && text[at] != ',' && text[at] != ']' && text[at] != '}')
      ++at;
    return at;
  }
  std::size_t depth = 0;
  do {
    const char c = text[at];
    if (c == '{' || c == '[')
      ++depth;
    else if (c == '}' || c == ']')
      --depth;
    at = c == '"' ? end_of_string(text, at) : at + 1;
  } while (depth > 0);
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

/// Yields a container's values in turn. An object's keys count as values.
class JsonView::Cursor {
public:
  explicit Cursor(const JsonView& container)
      : text_{container.text_}, source_{container.source_.get()} {}

  /// Empty after the last.
  std::string_view next() {
    while (text_[at_] <= ' ' || text_[at_] == ',' || text_[at_] == ':')
      ++at_;
    if (at_ + 1 == text_.size())
      return {};
    const auto start = at_;
    const auto size = known_size();
    at_ = size > 0 ? at_ + size : end_of_value(text_, at_);
    return text_.substr(start, at_ - start);
  }

private:
  /// Zero unless a container with a known extent starts here.
  std::size_t known_size() const {
    if (source_ == nullptr || (text_[at_] != '{' && text_[at_] != '['))
      return 0;
    const std::size_t offset = text_.data() + at_ - source_->text.data();
    const auto found = std::partition_point(source_->extents.begin(), source_->extents.end(),
                                            [&](JsonExtent each) { return each.begin < offset; });
    return found != source_->extents.end() && found->begin == offset ? found->end - offset : 0;
  }

  std::string_view text_;
  const JsonSource* source_;
  std::size_t at_ = 1;
};

bool JsonView::equals(std::string_view value) const {
  if (!is_string())
    return false;
  // Up to its first escape, a string stands for itself.
  const std::string_view inner{text_.data() + 1, text_.size() - 2};
  for (std::size_t at = 0; at < inner.size(); ++at) {
    if (inner[at] == '\\')
      return string() == value;
    if (at == value.size() || inner[at] != value[at])
      return false;
  }
  return inner.size() == value.size();
}

JsonView JsonView::operator[](std::string_view key) const {
  if (!is_object())
    return {};
  Cursor cursor{*this};
  for (auto name = cursor.next(); !name.empty(); name = cursor.next())
    if (const auto value = cursor.next(); JsonView{name}.equals(key))
      return {value, source_};
  return {};
}

std::vector<JsonMember> JsonView::members() const {
  std::vector<JsonMember> found;
  if (!is_object())
    return found;
  found.reserve(8);
  Cursor cursor{*this};
  for (auto name = cursor.next(); !name.empty(); name = cursor.next())
    found.push_back({{name, source_}, {cursor.next(), source_}});
  return found;
}

std::vector<JsonView> JsonView::elements() const {
  std::vector<JsonView> found;
  if (!is_array())
    return found;
  Cursor cursor{*this};
  for (auto value = cursor.next(); !value.empty(); value = cursor.next())
    found.push_back({value, source_});
  return found;
}

std::string JsonView::string() const {
  std::string out;
  if (!is_string())
    return out;
  auto rest = text_.substr(1, text_.size() - 2);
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
  auto bytes = std::make_shared<const JsonSource>(JsonSource{std::move(text), std::move(large)});
  const auto whole = trim(bytes->text);
  return Json{whole, std::move(bytes)};
}

} // namespace roomhost

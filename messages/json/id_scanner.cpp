#include <roomhost/messages/json/id_scanner.hpp>

#include <roomhost/messages/json/json.hpp>
#include <roomhost/messages/text.hpp>

#include <algorithm>
#include <utility>

namespace roomhost {
namespace {

/// Longer than any id in use, such as a UUID. A token that was cut here is never taken for one.
constexpr std::size_t longest_scanned_token = 128;

constexpr bool is_json_blank(char c) {
  return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

} // namespace

void IdScanner::scan(std::string_view piece) {
  for (const char c : piece) {
    if (finished_)
      return;
    if (in_string_)
      in_string(c);
    else if (saw_object_)
      between_strings(c);
    else
      start(c);
  }
}

RequestId IdScanner::answers() const {
  std::string_view digits = id_;
  if (digits.size() > 2 && digits.starts_with('"') && digits.ends_with('"'))
    digits = digits.substr(1, digits.size() - 2);
  const auto id = has_method_ ? 0 : JsonView{digits}.integer().value_or(0);
  return {static_cast<std::uint64_t>(std::max<std::int64_t>(id, 0))};
}

void IdScanner::start(char c) {
  if (is_json_blank(c))
    return;
  saw_object_ = c == '{';
  finished_ = !saw_object_;
  depth_ = 1;
}

void IdScanner::in_string(char c) {
  in_string_ = escaped_ || c != '"';
  escaped_ = !escaped_ && c == '\\';
  keep(c);
}

void IdScanner::between_strings(char c) {
  const bool closes = c == '}' || c == ']';
  if (depth_ == 1 && c == ':') {
    end_key();
  } else if (depth_ == 1 && (c == ',' || closes)) {
    end_value();
    finished_ = closes;
  } else if (closes) {
    --depth_;
  } else if (!is_json_blank(c)) {
    keep(c);
    in_string_ = c == '"';
    depth_ += c == '{' || c == '[' ? 1 : 0;
  } else if (!token_.empty() && token_.back() != ' ') {
    keep(' ');
  }
}

void IdScanner::keep(char c) {
  if (depth_ == 1 && token_.size() < longest_scanned_token)
    token_ += c;
}

void IdScanner::end_key() {
  const auto key = trim(token_);
  in_id_ = key == R"("id")" && id_.empty();
  has_method_ = has_method_ || key == R"("method")";
  token_.clear();
}

void IdScanner::end_value() {
  if (std::exchange(in_id_, false) && token_.size() < longest_scanned_token)
    id_ = trim(token_);
  token_.clear();
}

} // namespace roomhost

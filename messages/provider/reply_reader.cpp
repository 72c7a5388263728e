#include <roomhost/messages/provider/reply_reader.hpp>

#include <roomhost/messages/limits.hpp>

#include <algorithm>
#include <utility>

namespace roomhost::provider {
namespace {

/// Usage that lists a thousand iterations fits.
constexpr std::size_t longest_part = 256 * kib;

unsigned status_of_code(JsonView code) {
  const auto name = code.is_string() ? code.string() : std::string{code.text()};
  if (is_among(name, {"401", "authentication_error", "invalid_api_key", "UNAUTHENTICATED",
                      "API_KEY_INVALID"}))
    return 401;
  if (is_among(name, {"429", "rate_limit_error", "rate_limit_exceeded", "insufficient_quota",
                      "slow_down", "RESOURCE_EXHAUSTED"}))
    return 429;
  if ((name.size() == 3 && name.starts_with('5')) ||
      is_among(name, {"overloaded_error", "api_error", "timeout_error", "server_error",
                      "server_is_overloaded", "INTERNAL", "UNAVAILABLE"}))
    return 500;
  return 0;
}

unsigned status_of_error(JsonView error) {
  std::vector codes{error["code"], error["type"], error["status"]};
  for (const auto& detail : error["details"].elements())
    codes.push_back(detail["reason"]);
  for (const auto& code : codes)
    if (const auto status = status_of_code(code); status != 0)
      return status;
  return 0;
}

} // namespace

ReplyReader::ReplyReader(const Format& format, std::uint64_t estimate, bool several_answers)
    : format_{format}, estimate_{estimate},
      several_answers_{several_answers}, scanner_{format.reply_parts} {}

void ReplyReader::feed(std::string_view bytes) {
  // Some servers give a stream no content type, or the wrong one.
  if (framing_ == Framing::unknown) {
    bytes.remove_prefix(std::min(bytes.size(), bytes.find_first_not_of(" \t\r\n")));
    if (bytes.empty())
      return;
    framing_ = bytes.front() == '{'   ? Framing::object
               : bytes.front() == '[' ? Framing::array
                                      : Framing::events;
  }
  if (framing_ == Framing::events)
    events_.feed(bytes, *this);
  else
    scanner_.scan(bytes, *this);
}

void ReplyReader::end() {
  final_ = final_ || (has_input() && counted_bytes_ == text_bytes_ && (finished_ || !error_));
}

Usage ReplyReader::usage() const {
  auto usage = reported_;
  if (final_)
    return usage;
  usage.estimated = true;
  if (!has_input())
    usage.input = estimate_;
  usage.output += tokens_in_text(text_bytes_ - counted_bytes_);
  return usage;
}

void ReplyReader::on_data(std::string_view piece) {
  scanner_.scan(piece, *this);
}

void ReplyReader::on_event(std::string_view type) {
  scanner_ = PartScanner{format_.reply_parts};
  part_.clear();
  if (type == "error" && !error_)
    error_.emplace();
}

void ReplyReader::on_part(ReplyPart::Role role, std::string_view piece, bool last) {
  if (role == ReplyPart::Role::text) {
    // Quotes and nulls are nothing that the model made.
    part_ += piece.substr(0, 4 - std::min<std::size_t>(4, part_.size()));
    text_bytes_ += piece.size();
    if (last)
      text_bytes_ -= part_ == "null" ? 4 : part_.starts_with('"') ? 2 : 0;
  } else {
    part_ += piece.substr(0, longest_part - part_.size());
    // Some servers put an empty error in every event.
    const bool says_something = part_.size() > 2 && (part_[0] == '{' || part_[0] == '"');
    if (role == ReplyPart::Role::error && says_something && !error_)
      error_.emplace();
    if (last && (says_something || role == ReplyPart::Role::error_code))
      if (const auto value = Json::parse(std::exchange(part_, {})))
        take(role, *value);
  }
  if (last)
    part_.clear();
}

void ReplyReader::take(ReplyPart::Role role, JsonView value) {
  using enum ReplyPart::Role;
  if (role == finish) {
    finished_ = !several_answers_;
  } else if (role == error_code) {
    code_in_object_ = status_of_code(value);
  } else if (role == error) {
    auto& found = error_.value();
    found.status = std::max(found.status, status_of_error(value));
    if (found.message.empty())
      found.message = (value.is_string() ? value : value["message"]).string();
  } else if (const auto given = format_.read_usage(value, reported_);
             given.tokens() > 0 && !final_) {
    reported_ = given;
    usage_in_object_ = true;
    finished_ = finished_ || role == final_usage;
  }
}

void ReplyReader::on_object() {
  if (const auto status = std::exchange(code_in_object_, 0); error_)
    error_->status = std::max(error_->status, status);
  if (!std::exchange(usage_in_object_, false))
    return;
  // Early chunks of some formats count only the input.
  if (reported_.output > 0 || finished_ || framing_ == Framing::object)
    counted_bytes_ = text_bytes_;
  final_ = has_input() && (framing_ == Framing::object || (finished_ && reported_.output > 0));
}

} // namespace roomhost::provider

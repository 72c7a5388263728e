#include <roomhost/messages/sse_parser.hpp>

#include <algorithm>
#include <charconv>
#include <utility>

namespace roomhost {
namespace {

/// More than any known field's name takes, with a byte-order mark before it.
constexpr std::size_t longest_sse_name = 16;

void append_up_to(std::string& text, std::string_view more, std::size_t limit) {
  text += more.substr(0, limit - text.size());
}

} // namespace

void SseParser::feed(std::string_view bytes, SseConsumer& consumer) {
  const auto is_line_break = [](char c) { return c == '\n' || c == '\r'; };
  while (!bytes.empty()) {
    if (std::exchange(after_carriage_return_, false) && bytes.front() == '\n')
      bytes.remove_prefix(1);
    const std::size_t end = std::find_if(bytes.begin(), bytes.end(), is_line_break) - bytes.begin();
    take(bytes.substr(0, end), consumer);
    if (end == bytes.size())
      return;
    after_carriage_return_ = bytes[end] == '\r';
    bytes.remove_prefix(end + 1);
    end_line(consumer);
  }
}

void SseParser::take(std::string_view part, SseConsumer& consumer) {
  if (place_ == Place::name) {
    const auto colon = part.find(':');
    append_up_to(name_, part.substr(0, colon), longest_sse_name);
    if (colon == std::string_view::npos)
      return;
    part.remove_prefix(colon + 1);
    end_name();
    begin_value(consumer);
  }
  if (part.empty())
    return;
  if (std::exchange(place_, Place::value) == Place::after_colon && part.front() == ' ')
    part.remove_prefix(1);
  if (name_ == "data")
    consumer.on_data(part);
  else
    append_up_to(value_, part, longest_value + 1);
}

void SseParser::end_name() {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (std::exchange(first_line_, false) && name_.starts_with(byte_order_mark))
    name_.erase(0, byte_order_mark.size());
}

void SseParser::begin_value(SseConsumer& consumer) {
  place_ = Place::after_colon;
  if (name_ == "data" && std::exchange(has_data_, true))
    consumer.on_data("\n");
}

void SseParser::end_line(SseConsumer& consumer) {
  if (place_ == Place::name) {
    end_name();
    if (name_.empty())
      return end_event(consumer);
    begin_value(consumer);
  }
  end_field();
  place_ = Place::name;
  name_.clear();
  value_.clear();
}

void SseParser::end_field() {
  const bool whole = value_.size() <= longest_value;
  if (name_ == "event") {
    type_.assign(value_, 0, longest_value);
  } else if (name_ == "id" && value_.find('\0') == std::string::npos) {
    id_ = whole ? value_ : std::string{};
  } else if (name_ == "retry" && whole) {
    std::uint32_t delay = 0;
    const char* end = value_.data() + value_.size();
    if (const auto read = std::from_chars(value_.data(), end, delay);
        read.ec == std::errc{} && read.ptr == end)
      retry_ = Millis{delay};
  }
}

void SseParser::end_event(SseConsumer& consumer) {
  last_event_id_ = id_;
  if (std::exchange(has_data_, false))
    consumer.on_event(type_.empty() ? std::string_view{"message"} : type_);
  type_.clear();
}

} // namespace roomhost

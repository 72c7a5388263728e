#pragma once

#include <roomhost/messages/sse_parser.hpp>
#include <roomhost/messages/text.hpp>

#include <algorithm>
#include <utility>

namespace roomhost::test {

/// All that a stream said.
struct SseReading {
  /// Type and data.
  std::vector<std::pair<std::string, std::string>> events;
  std::string last_event_id;
  std::optional<Millis> retry;

  bool operator==(const SseReading&) const = default;
};

/// Feeds the parser pieces of the sizes that `next_size` gives.
template <class NextSize>
SseReading read_sse_in_pieces(std::string_view stream, NextSize next_size) {
  struct Collector final : SseConsumer {
    void on_data(std::string_view piece) override { data += piece; }
    void on_event(std::string_view type) override {
      reading.events.emplace_back(type, std::exchange(data, {}));
    }
    std::string data;
    SseReading reading;
  } collector;

  SseParser parser;
  while (!stream.empty()) {
    const auto piece = stream.substr(0, next_size());
    parser.feed(piece, collector);
    stream.remove_prefix(piece.size());
  }
  collector.reading.last_event_id = parser.last_event_id();
  collector.reading.retry = parser.retry();
  return collector.reading;
}

/// The HTML standard's algorithm, on a whole stream and with no care for memory.
inline SseReading read_sse_plainly(std::string stream) {
  if (stream.starts_with("\xEF\xBB\xBF"))
    stream.erase(0, 3);
  replace_all(stream, "\r\n", "\n");
  replace_all(stream, "\r", "\n");
  SseReading reading;
  std::string type;
  std::string data;
  std::string id;
  for (auto end = stream.find('\n'); end != std::string::npos; end = stream.find('\n')) {
    const auto line = stream.substr(0, end);
    stream.erase(0, end + 1);
    const auto name = line.substr(0, line.find(':'));
    auto value = line.substr(std::min(line.size(), name.size() + 1));
    value.erase(0, value.starts_with(' ') ? 1 : 0);
    const bool fits = value.size() <= SseParser::longest_value;
    if (line.empty()) {
      reading.last_event_id = id;
      if (!data.empty())
        reading.events.emplace_back(type.empty() ? "message" : type, data.substr(1));
      type = data = "";
    } else if (name == "data") {
      data += "\n" + value;
    } else if (name == "event") {
      type = value.substr(0, SseParser::longest_value);
    } else if (name == "id" && value.find('\0') > SseParser::longest_value) {
      id = fits ? value : "";
    } else if (name == "retry" && fits && !value.empty() &&
               value.find_first_not_of("0123456789") == std::string::npos) {
      if (const auto delay = std::strtoull(value.c_str(), nullptr, 10); delay <= UINT32_MAX)
        reading.retry = Millis{delay};
    }
  }
  return reading;
}

} // namespace roomhost::test

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

// W3C Trace Context. An id of all zeros means none.

namespace roomhost {

struct TraceId {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  explicit operator bool() const { return (high | low) != 0; }
  bool operator==(const TraceId&) const = default;
};

struct SpanId {
  std::uint64_t value = 0;

  explicit operator bool() const { return value != 0; }
  bool operator==(const SpanId&) const = default;
};

/// In lower case, with leading zeros.
std::string to_hex(TraceId id);
std::string to_hex(SpanId id);

/// Names a span, as the parent of others. It is false if there is none.
struct TraceContext {
  TraceId trace;
  SpanId span;
  bool sampled = false;
  /// The `tracestate`, or null.
  std::shared_ptr<const std::string> state;

  /// None if `traceparent` is not valid. A `tracestate` that no header could carry is dropped.
  static TraceContext parse(std::string_view traceparent, std::string_view tracestate = {});

  std::string traceparent() const;
  explicit operator bool() const { return static_cast<bool>(span); }
};

} // namespace roomhost

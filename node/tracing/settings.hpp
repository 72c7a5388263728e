#pragma once

#include <roomhost/messages/tracer.hpp>
#include <roomhost/transport/http/fetch.hpp>

#include <limits>

namespace roomhost::tracing {

enum class Protocol { protobuf, json };

/// What goes into an export, beside the spans, and how much of them.
struct Encoding {
  Protocol protocol = Protocol::protobuf;
  std::map<std::string, std::string> resource;
  std::size_t most_attributes = 128;
  std::size_t most_value_bytes = std::numeric_limits<std::size_t>::max();
};

struct Batching {
  std::size_t queue_spans = 2048;
  std::size_t batch_spans = 512;
  /// The longest that a span waits for its batch to fill.
  Millis delay{5000};
};

struct Collector {
  HttpUrl url;
  /// Secret.
  Headers headers;
  ClientTls tls;
  bool gzip = false;
  /// For one request, and for a batch with its retries.
  Millis request_timeout{10'000};
  Millis export_timeout{30'000};
};

struct Settings {
  /// With no sink.
  TracerOptions tracer;
  Encoding encoding;
  Batching batching;
  Collector collector;
};

/// From the `OTEL_*` variables. Nothing if they ask for no export, or for one that cannot be made.
/// They may be meant for other programs too, so a bad one is only a warning. None quotes a value.
std::optional<Settings> read_settings(const Environment& environment,
                                      std::vector<std::string>& warnings);

} // namespace roomhost::tracing

#pragma once

#include <roomhost/messages/text.hpp>
#include <roomhost/node/tracing/settings.hpp>

namespace roomhost::tracing {

/// One of OTLP's two encodings of an `ExportTraceServiceRequest`. Any thread may use it.
class Encoder {
public:
  explicit Encoder(Encoding encoding) : encoding_{std::move(encoding)} {}
  virtual ~Encoder() = default;

  virtual std::string_view content_type() const = 0;
  /// Adds all of it or, for lack of memory, nothing.
  virtual void encode(std::string& spans, const Span& span) const = 0;
  /// Of spans that were encoded one after another.
  virtual std::string request(std::string_view spans) const = 0;
  /// How many spans a response that is a success says it has rejected.
  virtual std::uint64_t rejected_in(const std::string& response) const = 0;

protected:
  static constexpr std::string_view scope_name = "roomhost";
  static constexpr std::string_view error_key = "error.type";
  static constexpr int error_status = 2;

  const std::map<std::string, std::string>& resource() const { return encoding_.resource; }

  /// Gives `write` each key and value that is within the limits, with text as a `string_view`.
  /// Returns how many are not.
  template <class Write>
  std::size_t write_attributes(const Span& span, const Write& write) const {
    std::size_t count = 0;
    const auto offer = [&]<class Value>(std::string_view key, const Value& value) {
      if (++count > encoding_.most_attributes)
        return;
      if constexpr (std::is_same_v<Value, std::string>)
        write(key, value.size() > encoding_.most_value_bytes
                       ? utf8_prefix(value, encoding_.most_value_bytes)
                       : std::string_view{value});
      else
        write(key, value);
    };
    if (!span.error_type.empty())
      offer(error_key, span.error_type);
    for (const auto& attribute : span.attributes)
      std::visit([&](const auto& value) { offer(attribute.key, value); }, attribute.value);
    return count - std::min(count, encoding_.most_attributes);
  }

  static std::uint64_t unix_nanos(WallTime time) {
    return std::chrono::nanoseconds{time.time_since_epoch()}.count();
  }

private:
  Encoding encoding_;
};

std::unique_ptr<const Encoder> protobuf_encoder(Encoding encoding);
std::unique_ptr<const Encoder> json_encoder(Encoding encoding);

} // namespace roomhost::tracing

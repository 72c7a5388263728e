#include <roomhost/node/tracing/otlp.hpp>

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/overloaded.hpp>
#include <roomhost/messages/version.hpp>

// OTLP's JSON has ids in hex, enums as numbers, and integers of 64 bits as strings.

namespace roomhost::tracing {
namespace {

template <class Value>
JsonObject key_value(std::string_view key, Value value) {
  JsonObject any;
  Overloaded{
      [&](std::string_view text) { any.add("stringValue", text); },
      [&](std::int64_t integer) { any.add("intValue", std::to_string(integer)); },
      [&](double real) { any.add("doubleValue", real); },
      [&](bool boolean) { any.add("boolValue", boolean); },
  }(value);
  JsonObject pair;
  pair.add("key", key).add("value", any);
  return pair;
}

JsonObject ids_of(const TraceContext& context) {
  JsonObject out;
  out.add("traceId", to_hex(context.trace)).add("spanId", to_hex(context.span));
  if (context.state)
    out.add("traceState", *context.state);
  return out;
}

class JsonEncoder final : public Encoder {
public:
  using Encoder::Encoder;

  std::string_view content_type() const override { return "application/json"; }

  void encode(std::string& spans, const Span& span) const override {
    auto out = ids_of(span.context);
    if (span.parent)
      out.add("parentSpanId", to_hex(span.parent));
    out.add("name", span.name).add("kind", static_cast<int>(span.kind));
    out.add("startTimeUnixNano", std::to_string(unix_nanos(span.start)));
    out.add("endTimeUnixNano", std::to_string(unix_nanos(span.end)));
    JsonArray attributes;
    const auto dropped = write_attributes(
        span, [&](std::string_view key, auto value) { attributes.add(key_value(key, value)); });
    out.add("attributes", attributes);
    if (dropped > 0)
      out.add("droppedAttributesCount", dropped);
    if (span.link)
      out.add("links", JsonArray{}.add(ids_of(span.link)));
    if (!span.error_type.empty())
      out.add("status", JsonObject{}.add("code", error_status));
    spans += out.take() + ',';
  }

  std::string request(std::string_view spans) const override {
    JsonArray about;
    for (const auto& [key, value] : resource())
      about.add(key_value(key, std::string_view{value}));
    JsonObject scope_spans;
    scope_spans.add("scope", JsonObject{}.add("name", scope_name).add("version", version()));
    const auto but_last_comma = spans.substr(0, spans.size() - 1);
    scope_spans.add("spans", JsonView{'[' + std::string{but_last_comma} + ']'});
    JsonObject resource_spans;
    resource_spans.add("resource", JsonObject{}.add("attributes", about));
    resource_spans.add("scopeSpans", JsonArray{}.add(scope_spans));
    return JsonObject{}.add("resourceSpans", JsonArray{}.add(resource_spans)).take();
  }

  std::uint64_t rejected_in(const std::string& response) const override {
    const auto json = Json::parse(response);
    const auto count = json ? (*json)["partialSuccess"]["rejectedSpans"] : JsonView{};
    return whole_number(count.is_string() ? count.string() : count.text()).value_or(0);
  }
};

} // namespace

std::unique_ptr<const Encoder> json_encoder(Encoding encoding) {
  return std::make_unique<JsonEncoder>(std::move(encoding));
}

} // namespace roomhost::tracing

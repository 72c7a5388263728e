#include <roomhost/node/tracing/otlp.hpp>

#include <roomhost/messages/overloaded.hpp>
#include <roomhost/messages/version.hpp>
#include <roomhost/node/tracing/protobuf_writer.hpp>

#include <protozero/pbf_reader.hpp>

#include <bit>

namespace roomhost::tracing {
namespace {

using Tag = ProtobufWriter::Tag;

/// The numbers in opentelemetry-proto, by message.
namespace field {
namespace request {
constexpr Tag resource_spans = 1;
}
namespace resource_spans {
constexpr Tag resource = 1, scope_spans = 2;
}
namespace resource {
constexpr Tag attributes = 1;
}
namespace scope_spans {
constexpr Tag scope = 1, spans = 2;
}
namespace scope {
constexpr Tag name = 1, version = 2;
}
namespace span {
/// A link has the first three too.
constexpr Tag trace_id = 1, span_id = 2, trace_state = 3, parent_span_id = 4, name = 5, kind = 6,
              start = 7, end = 8, attributes = 9, dropped_attributes = 10, links = 13, status = 15;
} // namespace span
namespace status {
constexpr Tag code = 3;
}
namespace key_value {
constexpr Tag key = 1, value = 2;
}
namespace any_value {
constexpr Tag text = 1, boolean = 2, integer = 3, real = 4;
}
namespace response {
constexpr Tag partial_success = 1;
}
namespace partial_success {
constexpr Tag rejected_spans = 1;
}
} // namespace field

template <class Value>
void write_pair(ProtobufWriter& out, Tag tag, std::string_view key, Value value) {
  const Overloaded write_value{
      [&](std::string_view text) { out.add_bytes(field::any_value::text, text); },
      [&](bool boolean) { out.add_varint(field::any_value::boolean, boolean); },
      [&](std::int64_t integer) { out.add_varint(field::any_value::integer, integer); },
      [&](double real) {
        out.add_fixed64(field::any_value::real, std::bit_cast<std::uint64_t>(real));
      },
  };
  out.add_message(tag, [&] {
    out.add_bytes(field::key_value::key, key);
    out.add_message(field::key_value::value, [&] { write_value(value); });
  });
}

template <class... Words>
void write_id(ProtobufWriter& out, Tag tag, Words... words) {
  const std::array bytes{boost::endian::native_to_big(words)...};
  out.add_bytes(tag, {reinterpret_cast<const char*>(bytes.data()), sizeof bytes});
}

void write_context(ProtobufWriter& out, const TraceContext& context) {
  write_id(out, field::span::trace_id, context.trace.high, context.trace.low);
  write_id(out, field::span::span_id, context.span.value);
  if (context.state)
    out.add_bytes(field::span::trace_state, *context.state);
}

class ProtobufEncoder final : public Encoder {
public:
  using Encoder::Encoder;

  std::string_view content_type() const override { return "application/x-protobuf"; }

  void encode(std::string& spans, const Span& span) const override {
    thread_local ProtobufWriter out;
    out.clear();
    out.add_message(field::scope_spans::spans, [&] { write_span(out, span); });
    spans += out.text();
  }

  /// The spans are the last fields of two nested messages, and are copied only once.
  std::string request(std::string_view spans) const override {
    ProtobufWriter scope;
    scope.add_message(field::scope_spans::scope, [&] {
      scope.add_bytes(field::scope::name, scope_name);
      scope.add_bytes(field::scope::version, version());
    });
    const auto scope_bytes = scope.text().size() + spans.size();

    ProtobufWriter about;
    about.add_message(field::resource_spans::resource, [&] {
      for (const auto& [key, value] : resource())
        write_pair(about, field::resource::attributes, key, std::string_view{value});
    });
    about.add_length(field::resource_spans::scope_spans, scope_bytes);

    ProtobufWriter whole;
    whole.add_length(field::request::resource_spans, about.text().size() + scope_bytes);
    std::string body{whole.text()};
    body.append(about.text()).append(scope.text()).append(spans);
    return body;
  }

  std::uint64_t rejected_in(const std::string& response) const override {
    using protozero::pbf_wire_type;
    try {
      protozero::pbf_reader whole{response};
      if (!whole.next(field::response::partial_success, pbf_wire_type::length_delimited))
        return 0;
      auto partial = whole.get_message();
      return partial.next(field::partial_success::rejected_spans, pbf_wire_type::varint)
                 ? partial.get_uint64()
                 : 0;
    } catch (const protozero::exception&) {
      return 0;
    }
  }

private:
  void write_span(ProtobufWriter& out, const Span& span) const {
    write_context(out, span.context);
    if (span.parent)
      write_id(out, field::span::parent_span_id, span.parent.value);
    out.add_bytes(field::span::name, span.name);
    out.add_varint(field::span::kind, static_cast<std::uint64_t>(span.kind));
    out.add_fixed64(field::span::start, unix_nanos(span.start));
    out.add_fixed64(field::span::end, unix_nanos(span.end));
    const auto dropped = write_attributes(span, [&](std::string_view key, auto value) {
      write_pair(out, field::span::attributes, key, value);
    });
    if (dropped > 0)
      out.add_varint(field::span::dropped_attributes, dropped);
    if (span.link)
      out.add_message(field::span::links, [&] { write_context(out, span.link); });
    if (!span.error_type.empty())
      out.add_message(field::span::status,
                      [&] { out.add_varint(field::status::code, error_status); });
  }
};

} // namespace

std::unique_ptr<const Encoder> protobuf_encoder(Encoding encoding) {
  return std::make_unique<ProtobufEncoder>(std::move(encoding));
}

} // namespace roomhost::tracing

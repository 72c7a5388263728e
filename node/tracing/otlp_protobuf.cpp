#include <roomhost/node/tracing/otlp.hpp>

#include <roomhost/messages/append.hpp>
#include <roomhost/messages/version.hpp>

#include <boost/endian/conversion.hpp>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

namespace roomhost::tracing {
namespace {

using protozero::pbf_writer;
using Tag = protozero::pbf_tag_type;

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

/// The tag and the length that come before text, or before a message.
class FieldHead {
public:
  FieldHead(Tag tag, std::size_t content_bytes) {
    constexpr auto type = static_cast<Tag>(protozero::pbf_wire_type::length_delimited);
    size_ = protozero::add_varint_to_buffer(bytes_.data(), tag << 3U | type);
    size_ += protozero::add_varint_to_buffer(bytes_.data() + size_, content_bytes);
  }

  std::string_view text() const { return {bytes_.data(), size_}; }

private:
  std::array<char, std::size_t{2} * protozero::max_varint_length> bytes_{};
  std::size_t size_;
};

/// Most of a span is these, and `pbf_writer` would move each twice to make its lengths fit.
void write_pair(std::string& out, Tag tag, std::string_view key, std::string_view text) {
  const FieldHead of_key{field::key_value::key, key.size()};
  const FieldHead of_text{field::any_value::text, text.size()};
  const auto value_bytes = of_text.text().size() + text.size();
  const FieldHead of_value{field::key_value::value, value_bytes};
  const FieldHead of_pair{tag,
                          of_key.text().size() + key.size() + of_value.text().size() + value_bytes};
  append(out, of_pair.text(), of_key.text(), key, of_value.text(), of_text.text(), text);
}

template <class Number>
requires std::is_arithmetic_v<Number>
void write_pair(std::string& out, Tag tag, std::string_view key, Number number) {
  pbf_writer parent{out};
  pbf_writer pair{parent, tag};
  pair.add_string(field::key_value::key, key.data(), key.size());
  pbf_writer value{pair, field::key_value::value};
  if constexpr (std::is_same_v<Number, bool>)
    value.add_bool(field::any_value::boolean, number);
  else if constexpr (std::is_same_v<Number, double>)
    value.add_double(field::any_value::real, number);
  else
    value.add_int64(field::any_value::integer, number);
}

template <class... Words>
void write_id(pbf_writer& message, Tag tag, Words... words) {
  const std::array bytes{boost::endian::native_to_big(words)...};
  message.add_bytes(tag, reinterpret_cast<const char*>(bytes.data()), sizeof bytes);
}

void write_context(pbf_writer& message, const TraceContext& context) {
  write_id(message, field::span::trace_id, context.trace.high, context.trace.low);
  write_id(message, field::span::span_id, context.span.value);
  if (context.state)
    message.add_string(field::span::trace_state, *context.state);
}

class ProtobufEncoder final : public Encoder {
public:
  using Encoder::Encoder;

  std::string_view content_type() const override { return "application/x-protobuf"; }

  void encode(std::string& spans, const Span& span) const override {
    pbf_writer scope{spans};
    pbf_writer out{scope, field::scope_spans::spans};
    write_context(out, span.context);
    if (span.parent)
      write_id(out, field::span::parent_span_id, span.parent.value);
    out.add_string(field::span::name, span.name);
    out.add_enum(field::span::kind, static_cast<std::int32_t>(span.kind));
    out.add_fixed64(field::span::start, unix_nanos(span.start));
    out.add_fixed64(field::span::end, unix_nanos(span.end));
    const auto dropped = write_attributes(span, [&](std::string_view key, auto value) {
      write_pair(spans, field::span::attributes, key, value);
    });
    if (dropped > 0)
      out.add_uint64(field::span::dropped_attributes, dropped);
    if (span.link) {
      pbf_writer link{out, field::span::links};
      write_context(link, span.link);
    }
    if (!span.error_type.empty())
      pbf_writer{out, field::span::status}.add_enum(field::status::code, error_status);
  }

  std::string request(std::string_view spans) const override {
    std::string about;
    for (const auto& [key, value] : resource())
      write_pair(about, field::resource::attributes, key, value);

    std::string scope;
    {
      pbf_writer scope_spans{scope};
      pbf_writer named{scope_spans, field::scope_spans::scope};
      named.add_string(field::scope::name, std::string{scope_name});
      named.add_string(field::scope::version, std::string{version()});
    }

    std::string body;
    pbf_writer request{body};
    {
      pbf_writer out{request, field::request::resource_spans};
      out.add_message(field::resource_spans::resource, about);
      out.add_bytes_vectored(field::resource_spans::scope_spans, scope, spans);
    }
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
};

} // namespace

std::unique_ptr<const Encoder> protobuf_encoder(Encoding encoding) {
  return std::make_unique<ProtobufEncoder>(std::move(encoding));
}

} // namespace roomhost::tracing

#include <roomhost/messages/trace_context.hpp>

#include <roomhost/messages/text.hpp>

#include <algorithm>

namespace roomhost {
namespace {

constexpr std::string_view hex_digits = "0123456789abcdef";
constexpr std::size_t word_digits = 16;
/// Each `0` stands for a hex digit. The fields are version, trace, span and flags.
constexpr std::string_view blank_traceparent =
    "00-00000000000000000000000000000000-0000000000000000-00";
constexpr std::size_t trace_at = 3;
constexpr std::size_t span_at = 36;
constexpr std::size_t flags_at = 53;
constexpr std::size_t most_tracestate_bytes = 512;

void write_word(char* out, std::uint64_t word) {
  for (auto i = word_digits; i-- > 0; word >>= 4U)
    out[i] = hex_digits[word & 0xFU];
}

bool has_traceparent_form(std::string_view text) {
  constexpr auto size = blank_traceparent.size();
  // A later version may add fields.
  const bool adds = text.size() > size && text[size] == '-' && !text.starts_with("00");
  const auto fits = [](char blank, char c) {
    return blank == '-' ? c == '-' : (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f');
  };
  return (text.size() == size || adds) && !text.starts_with("ff") &&
         std::equal(blank_traceparent.begin(), blank_traceparent.end(), text.begin(), fits);
}

} // namespace

std::string to_hex(TraceId id) {
  return to_hex(SpanId{id.high}) + to_hex(SpanId{id.low});
}

std::string to_hex(SpanId id) {
  std::string text(word_digits, '0');
  write_word(text.data(), id.value);
  return text;
}

TraceContext TraceContext::parse(std::string_view traceparent, std::string_view tracestate) {
  if (!has_traceparent_form(traceparent))
    return {};
  const auto number_at = [&](std::size_t at, std::size_t digits = word_digits) {
    return whole_number(traceparent.substr(at, digits), 16).value_or(0);
  };
  TraceContext context{{number_at(trace_at), number_at(trace_at + word_digits)},
                       {number_at(span_at)},
                       number_at(flags_at, 2) % 2 == 1};
  if (!context.trace || !context.span)
    return {};
  if (!tracestate.empty() && tracestate.size() <= most_tracestate_bytes &&
      std::ranges::all_of(tracestate, [](char c) { return c == '\t' || (c >= ' ' && c <= '~'); }))
    context.state = std::make_shared<const std::string>(tracestate);
  return context;
}

std::string TraceContext::traceparent() const {
  std::string text{blank_traceparent};
  write_word(&text[trace_at], trace.high);
  write_word(&text[trace_at + word_digits], trace.low);
  write_word(&text[span_at], span.value);
  text.back() = sampled ? '1' : '0';
  return text;
}

} // namespace roomhost

#include <roomhost/messages/tracer.hpp>

#include <roomhost/messages/error.hpp>

#include <algorithm>
#include <random>

namespace roomhost {
namespace {

constexpr std::size_t usual_attributes = 10;
/// The part of a trace's id that W3C asks to be random.
constexpr std::uint64_t random_range = std::uint64_t{1} << 56U;

/// Ids must not collide, but are no secret.
std::uint64_t random_id() {
  thread_local auto generator = [] {
    std::random_device entropy;
    std::seed_seq seed{entropy(), entropy(), entropy(), entropy()};
    return std::mt19937_64{seed};
  }();
  return std::max<std::uint64_t>(generator(), 1);
}

} // namespace

const SpanAttribute::Value* Span::find(std::string_view key) const {
  const auto found = std::ranges::find(attributes, key, &SpanAttribute::key);
  return found == attributes.end() ? nullptr : &found->value;
}

TraceContext Tracer::extract(std::string_view traceparent, std::string_view tracestate) const {
  return options_.propagates ? TraceContext::parse(traceparent, tracestate) : TraceContext{};
}

/// The ratio is held against the trace's id, so all spans of a trace share one fate on every node.
TraceContext Tracer::child_of(const TraceContext& parent) const {
  const auto trace = parent ? parent.trace : TraceId{random_id(), random_id()};
  const bool sampled = parent && options_.parent_based
                           ? parent.sampled
                           : trace.low % random_range <
                                 static_cast<std::uint64_t>(options_.sample_ratio *
                                                            static_cast<double>(random_range));
  return {trace, {random_id()}, sampled, parent.state};
}

const TraceContext OpenSpan::none;

OpenSpan::OpenSpan(const Tracer& tracer, SpanKind kind, const TraceContext& parent)
    : state_{new State{tracer.shared_from_this(),
                       {.context = tracer.child_of(parent), .parent = parent.span, .kind = kind}}} {
  if (auto* span = recorded()) {
    span->start = tracer.options().clock();
    span->attributes.reserve(usual_attributes);
  }
}

void OpenSpan::Abandon::operator()(State* state) const {
  finish(*std::unique_ptr<State>{state}, name_of(Errc::internal));
}

void OpenSpan::finish(State& state, std::string_view error_type) noexcept {
  auto& [tracer, span] = state;
  if (!span.context.sampled)
    return;
  try {
    span.end = std::max(span.start, tracer->options().clock());
    if (!error_type.empty())
      span.error_type = error_type;
    tracer->options().sink(span);
  } catch (...) { // Losing a span must not fail the work that it tells of.
  }
}

} // namespace roomhost

#pragma once

#include <roomhost/messages/ids.hpp>
#include <roomhost/messages/trace_context.hpp>

#include <variant>
#include <vector>

namespace roomhost {

/// With OpenTelemetry's numbers.
enum class SpanKind { internal = 1, server = 2, client = 3 };

struct SpanAttribute {
  using Value = std::variant<std::string, std::int64_t, double, bool>;

  /// A literal.
  std::string_view key;
  Value value;
};

/// Something that took time, and is over. Its text is UTF-8, of bounded length.
struct Span {
  TraceContext context;
  /// None for a root.
  SpanId parent;
  /// A span that led to this one without being its parent, or none.
  TraceContext link;
  SpanKind kind = SpanKind::internal;
  std::string name;
  WallTime start;
  WallTime end;
  std::vector<SpanAttribute> attributes;
  /// Empty unless it failed. Then a code, and never what a peer said.
  std::string error_type;

  /// Null if it has none with that key.
  const SpanAttribute::Value* find(std::string_view key) const;
};

/// Called wherever a span ends, so under an `ActorHost` on several threads. It must not block.
using SpanSink = std::function<void(const Span&)>;

struct TracerOptions {
  SpanSink sink;
  /// The share of traces that are recorded, from 0 to 1.
  double sample_ratio = 1;
  /// Whether a caller's own choice counts in place of that.
  bool parent_based = true;
  /// Whether prompts, answers, arguments and results go into spans.
  bool captures_content = false;
  /// Whether callers' contexts are read, and servers are sent roomhost's own.
  bool propagates = true;
  std::function<WallTime()> clock = [] { return std::chrono::system_clock::now(); };
};

/// Makes spans. It is immutable, so any thread may use it. Make it with `std::make_shared`.
class Tracer : public std::enable_shared_from_this<Tracer> {
public:
  explicit Tracer(TracerOptions options) : options_{std::move(options)} {}

  const TracerOptions& options() const { return options_; }
  /// What a caller has sent, unless that is not to be read.
  TraceContext extract(std::string_view traceparent, std::string_view tracestate) const;
  /// Of a new span. With no parent, it begins a trace.
  TraceContext child_of(const TraceContext& parent) const;

private:
  TracerOptions options_;
};

/// A span under way, which its owner's end cannot lose: dropping it fails it as `internal`.
/// One that is empty, or is not sampled, takes all the same calls and records nothing.
class OpenSpan {
public:
  OpenSpan() = default;
  OpenSpan(const Tracer& tracer, SpanKind kind, const TraceContext& parent);

  /// False while tracing is off, and once it has ended.
  explicit operator bool() const { return state_ != nullptr; }
  /// Null if it is empty.
  const Tracer* tracer() const { return state_ ? state_->tracer.get() : nullptr; }
  /// For its children.
  const TraceContext& context() const { return state_ ? state_->span.context : none; }
  /// For a peer. None if contexts are not propagated.
  const TraceContext& context_to_send() const {
    return state_ && state_->tracer->options().propagates ? state_->span.context : none;
  }
  /// For filling in. Null unless it is recorded.
  Span* recorded() const { return context().sampled ? &state_->span : nullptr; }

  /// Gives it to the sink. With an `error_type` it has failed.
  void end(std::string_view error_type = {}) {
    if (state_)
      finish(*std::unique_ptr<State>{state_.release()}, error_type);
  }
  /// Ends it unrecorded.
  void discard() { const std::unique_ptr<State> dropped{state_.release()}; }

private:
  struct State {
    std::shared_ptr<const Tracer> tracer;
    Span span;
  };
  struct Abandon {
    void operator()(State* state) const;
  };

  static void finish(State& state, std::string_view error_type) noexcept;
  static const TraceContext none;

  std::unique_ptr<State, Abandon> state_;
};

} // namespace roomhost

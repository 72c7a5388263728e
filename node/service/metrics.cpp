#include <roomhost/node/service/metrics.hpp>

#include <roomhost/messages/overloaded.hpp>
#include <roomhost/messages/to_json.hpp>
#include <roomhost/messages/version.hpp>

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace roomhost::serve {
namespace {

using Counters = prometheus::Family<prometheus::Counter>;
using Gauges = prometheus::Family<prometheus::Gauge>;
using Histograms = prometheus::Family<prometheus::Histogram>;
using Buckets = prometheus::Histogram::BucketBoundaries;

/// One series for each of an enum's values up to `last`, so that all are there from the start.
template <class Metric, class Enum>
std::vector<Metric*> series_for_each(prometheus::Family<Metric>& family, const std::string& label,
                                     Enum last) {
  std::vector<Metric*> series;
  for (int value = 0; value <= static_cast<int>(last); ++value)
    series.push_back(&family.Add({{label, std::string{name_of(static_cast<Enum>(value))}}}));
  return series;
}

template <class Metric, class Enum>
Metric& series_at(const std::vector<Metric*>& series, Enum value) {
  return *series.at(static_cast<std::size_t>(value));
}

double seconds_in(std::chrono::duration<double> duration) {
  return duration.count();
}

/// For a total that is kept elsewhere.
void raise_to(prometheus::Counter& counter, double total) {
  counter.Increment(std::max(0.0, total - counter.Value()));
}

} // namespace

struct Metrics::Series {
  Counters& counters(const std::string& name, const std::string& help) {
    return prometheus::BuildCounter().Name("roomhost_" + name).Help(help).Register(registry);
  }
  Gauges& gauges(const std::string& name, const std::string& help) {
    return prometheus::BuildGauge().Name("roomhost_" + name).Help(help).Register(registry);
  }
  Histograms& histograms(const std::string& name, const std::string& help) {
    return prometheus::BuildHistogram().Name("roomhost_" + name).Help(help).Register(registry);
  }

  void count_error(const std::string& source, const std::optional<Error>& error) {
    if (error)
      errors.Add({{"source", source}, {"code", std::string{name_of(error->code)}}}).Increment();
  }

  void room_changed(const RoomId& room, const event::RoomChanged& change) {
    if (change.state == RoomState::idle)
      awake.erase(room);
    else if (std::exchange(awake[room], change.state) != change.state &&
             change.state == RoomState::starting)
      starts.Increment();
    count_error("room", change.error);
  }

  void turn_ended(const TurnOutcome& outcome) {
    series_at(turns, outcome.status).Increment();
    const auto& usage = outcome.usage;
    for (const auto& used : {std::pair{"input", usage.input},
                             {"output", usage.output},
                             {"cache_read", usage.cache_read},
                             {"cache_write", usage.cache_write}})
      tokens.Add({{"kind", used.first}}).Increment(static_cast<double>(used.second));
    count_error("turn", outcome.error);
  }

  /// A reload may have taken receivers away.
  void set_pending_webhooks(const std::vector<std::size_t>& counts) {
    for (auto* gauge : std::exchange(pending_by_receiver, {}))
      webhooks_pending.Remove(gauge);
    for (const auto count : counts) {
      auto& gauge =
          webhooks_pending.Add({{"receiver", std::to_string(pending_by_receiver.size())}});
      gauge.Set(static_cast<double>(count));
      pending_by_receiver.push_back(&gauge);
    }
  }

  prometheus::Registry registry;
  std::vector<prometheus::Gauge*> rooms =
      series_for_each(gauges("rooms", "Rooms, by state."), "state", RoomState::stuck);
  prometheus::Counter& starts = counters("starts_total", "Starts of a generation.").Add({});
  prometheus::Gauge& starting = gauges("agents_starting", "Agents that are starting.").Add({});
  prometheus::Gauge& waiting =
      gauges("starts_waiting", "Rooms that wait until fewer agents are starting.").Add({});
  prometheus::Counter& waited =
      counters("start_wait_seconds_total", "How long rooms have waited to start.").Add({});
  prometheus::Gauge& agent_limit =
      gauges("agent_slots", "What maxLiveAgents comes to, or 0.").Add({});
  prometheus::Gauge& agents =
      gauges("agent_slots_used", "Rooms that count against maxLiveAgents.").Add({});
  prometheus::Gauge& agent_waiters =
      gauges("agent_slots_waiting", "Rooms that wait until fewer agents are live.").Add({});
  prometheus::Counter& agent_waited =
      counters("agent_slot_wait_seconds_total", "How long rooms have waited for an agent.").Add({});
  std::vector<prometheus::Counter*> calls = series_for_each(
      counters("calls_total", "Tool calls that ended."), "outcome", CallOutcome::retired);
  prometheus::Histogram& call_time =
      histograms("call_duration_seconds", "How long tool calls took.")
          .Add({}, Buckets{0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120, 600});
  std::vector<prometheus::Counter*> turns =
      series_for_each(counters("turns_total", "Turns that ended."), "status", TurnStatus::failed);
  Counters& tokens = counters("model_tokens_total", "Tokens that turns used.");
  Counters& errors = counters("errors_total", "Errors in the rooms' events.");
  Counters& reloads = counters("config_reloads_total", "Reloads of the config.");
  Counters& responses = counters("http_requests_total", "HTTP requests that were answered.");
  Histograms& response_times =
      histograms("http_request_duration_seconds", "From a request's start to its status line.");
  prometheus::Gauge& connections = gauges("http_connections", "Open connections.").Add({});
  prometheus::Gauge& sessions = gauges("mcp_sessions", "Open MCP sessions.").Add({});
  Counters& webhook_attempts = counters("webhook_attempts_total", "Attempts to deliver an entry.");
  prometheus::Counter& webhooks_given_up =
      counters("webhooks_given_up_total", "Entries that a receiver will never get.").Add({});
  Gauges& webhooks_pending = gauges("webhooks_pending", "Entries that a receiver has yet to get.");
  std::vector<prometheus::Gauge*> pending_by_receiver;
  prometheus::Counter& spans_exported =
      counters("spans_exported_total", "Spans that the collector took.").Add({});
  Counters& spans_dropped = counters("spans_dropped_total", "Spans that were lost.");

  struct Route {
    RouteLabel label;
    prometheus::Histogram* time;
    std::map<unsigned, prometheus::Counter*> by_status;
  };
  std::vector<Route> routes;
  /// The rooms that are not idle.
  std::unordered_map<RoomId, RoomState> awake;
};

Metrics::Metrics(std::vector<RouteLabel> routes) : series_{std::make_unique<Series>()} {
  series_->gauges("build_info", "The release.").Add({{"version", std::string{version()}}}).Set(1);
  for (auto& label : routes) {
    auto& time = series_->response_times.Add({{"method", label.method}, {"route", label.route}},
                                             Buckets{0.001, 0.01, 0.1, 1, 10, 100});
    series_->routes.push_back({std::move(label), &time});
  }
}

Metrics::~Metrics() = default;

void Metrics::record(const Event& event) {
  auto& series = *series_;
  std::visit(
      Overloaded{
          [&](const event::RoomChanged& room) { series.room_changed(event.room, room); },
          [&](const event::ServerChanged& server) { series.count_error("server", server.error); },
          [&](const event::TurnEnded& turn) { series.turn_ended(turn.outcome); },
          [&](const event::CallEnded& call) {
            series_at(series.calls, call.outcome).Increment();
            series.call_time.Observe(seconds_in(call.duration));
            series.count_error("call", call.error);
          },
          [&](const event::Warning& warning) { series.count_error("warning", warning.error); },
          [](const auto&) {},
      },
      event.body);
}

void Metrics::record_response(std::size_t route, unsigned status, std::chrono::nanoseconds took) {
  auto& [label, time, by_status] = series_->routes.at(route);
  auto*& counter = by_status[status];
  if (!counter)
    counter = &series_->responses.Add(
        {{"method", label.method}, {"route", label.route}, {"status", std::to_string(status)}});
  counter->Increment();
  time->Observe(seconds_in(took));
}

void Metrics::record_reload(bool applied) {
  series_->reloads.Add({{"result", applied ? "applied" : "refused"}}).Increment();
}

void Metrics::record_webhook(std::size_t receiver, bool delivered) {
  series_->webhook_attempts
      .Add({{"receiver", std::to_string(receiver)}, {"result", delivered ? "delivered" : "failed"}})
      .Increment();
}

void Metrics::record_webhooks_given_up(std::size_t count) {
  series_->webhooks_given_up.Increment(static_cast<double>(count));
}

std::string Metrics::render(const Census& census) {
  auto& series = *series_;
  for (auto* gauge : series.rooms)
    gauge->Set(0);
  for (const auto& room : series.awake)
    series_at(series.rooms, room.second).Increment();
  series_at(series.rooms, RoomState::idle)
      .Set(static_cast<double>(census.rooms - std::min(census.rooms, series.awake.size())));
  series.starting.Set(static_cast<double>(census.starts.starting));
  series.waiting.Set(static_cast<double>(census.starts.waiting));
  raise_to(series.waited, seconds_in(census.starts.waited));
  const auto& agents = census.starts.live_agents;
  series.agent_limit.Set(static_cast<double>(agents.limit));
  series.agents.Set(static_cast<double>(agents.live));
  series.agent_waiters.Set(static_cast<double>(agents.waiting));
  raise_to(series.agent_waited, seconds_in(agents.waited));
  series.connections.Set(static_cast<double>(census.connections));
  series.sessions.Set(static_cast<double>(census.mcp_sessions));
  series.set_pending_webhooks(census.pending_webhooks);
  raise_to(series.spans_exported, static_cast<double>(census.spans.exported));
  for (const auto& [reason, count] : {std::pair{"queue_full", census.spans.queue_full},
                                      {"export_failed", census.spans.export_failed}})
    raise_to(series.spans_dropped.Add({{"reason", reason}}), static_cast<double>(count));
  return prometheus::TextSerializer{}.Serialize(series.registry.Collect());
}

} // namespace roomhost::serve

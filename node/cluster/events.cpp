#include <roomhost/node/cluster/events.hpp>

#include <roomhost/messages/to_json.hpp>
#include <roomhost/node/api/event_stream.hpp>

#include <fmt/core.h>

namespace roomhost::cluster {
namespace {

/// The id that a member's stream begins after.
constexpr const char* position_header = "roomhost-position";
constexpr Millis between_reconciliations{200};
constexpr Millis opening_timeout{2000};

using Positions = std::map<etcd::LeaseId, std::uint64_t>;

/// `LEASE-POSITION.LEASE-POSITION…`. A plain number, as a single node gives, names no member.
std::optional<Positions> positions_in(std::string_view id) {
  Positions positions;
  if (whole_number(id))
    return positions;
  for (std::size_t from = 0, dot = 0; dot != id.npos; from = dot + 1) {
    dot = id.find('.', from);
    const auto part = id.substr(from, dot - from);
    const auto dash = part.find('-');
    const auto lease = whole_number(part.substr(0, dash));
    const auto position = whole_number(part.substr(dash + 1));
    if (dash == part.npos || !lease || !position)
      return std::nullopt;
    positions[etcd::LeaseId{*lease}] = *position;
  }
  return positions;
}

/// Only its request keeps it. This node is a source like any other.
class EventMerger {
public:
  /// With no `resumed`, it starts from now.
  EventMerger(Context& context, std::shared_ptr<LeasedExchange> exchange,
              const std::optional<Positions>& resumed, bool gap)
      : context_{context}, exchange_{std::move(exchange)}, gap_{gap}, tick_{context.loop},
        opening_{context.loop} {
    if (resumed)
      for (const auto& place : *resumed)
        sources_[place.first].position = place.second;
    else
      for (const auto& member : context.cluster_view.members())
        sources_[member.first].position.reset();
    opening_.set(opening_timeout, [this] { open(); });
    reconcile();
  }

private:
  struct Source {
    /// Unset: from whenever it answers.
    std::optional<std::uint64_t> position = 0;
    Fetch fetch;
    bool tried = false;
    bool reported = false;
    std::function<void()> resume;
    etcd::LeaseId lease;
  };
  using Sources = std::map<etcd::LeaseId, Source>;

  void reconcile() {
    const auto& members = context_.cluster_view.members();
    if (std::erase_if(sources_, [&](const auto& each) { return !members.contains(each.first); }))
      gap_ = true;
    for (const auto& member : members)
      if (auto& source = sources_[member.first]; !source.fetch)
        connect(member.second, source);
    tell_gap();
    tick_.set(between_reconciliations, [this] { reconcile(); });
  }

  void connect(const etcd::Member& member, Source& source) {
    source.lease = member.lease;
    HttpRequest request;
    request.url.target = "/v1/events";
    request.headers[admin_header] = "1";
    if (source.position)
      request.headers["Last-Event-ID"] = std::to_string(*source.position);
    FetchSink sink;
    sink.wants_stream = [this, &source](const HttpResponseHead& head) {
      if (!head.ok())
        return false;
      source.position = whole_number(head.header(position_header));
      if (!exchange_->streaming())
        source.resume = source.fetch.pause();
      note_tried(source);
      return true;
    };
    sink.on_piece = [this, &source, frames = WholeFrames{}](std::string_view piece) mutable {
      const auto exchange = exchange_; // A failure ends this merger.
      exchange->attempt([&] {
        if (auto renumbered = renumber(source, frames.add(piece)); !renumbered.empty())
          exchange->write({std::move(renumbered)}, source.fetch.pause());
      });
    };
    sink.done = [this, &source, url = member.url](const Result<HttpAnswer>& ended) {
      if (!ended && !std::exchange(source.reported, true))
        context_.log.note(serve::LogLevel::warn, fmt::format("events are held up: the node {} {}",
                                                             url, ended.error().detail));
      source.fetch = {};
      note_tried(source);
    };
    source.fetch = context_.peers.ask(member, std::move(request), std::move(sink));
  }

  /// Once the client has its answer, it may rely on getting whatever happens next.
  void note_tried(Source& source) {
    source.tried = true;
    if (std::all_of(sources_.begin(), sources_.end(),
                    [](const auto& each) { return each.second.tried; }))
      open();
  }

  void open() {
    opening_.cancel();
    exchange_->open_stream();
    tell_gap();
    for (auto& each : sources_)
      if (const auto resume = std::exchange(each.second.resume, nullptr))
        resume();
  }

  /// A member that is gone took its last events with it.
  void tell_gap() {
    if (!exchange_->streaming() || !std::exchange(gap_, false))
      return;
    auto gap = to_json(serve::own_event({}, {}, {}, event::Missed{0}));
    exchange_->write({id_line() + serve::event_frame("missed", gap.add("restarted", true).take())},
                     nullptr);
  }

  std::string renumber(Source& source, std::string_view frames) const {
    constexpr std::string_view id_field = "id: ";
    const auto before = positions(sources_.begin(), sources_.find(source.lease));
    const auto after = positions(sources_.upper_bound(source.lease), sources_.end());
    const auto opening =
        fmt::format("id: {}{}{}-", before, before.empty() ? "" : ".", source.lease.value);
    const auto closing = (after.empty() ? "" : "." + after) + '\n';
    std::string renumbered;
    while (!frames.empty()) {
      auto frame = frames.substr(0, frames.find("\n\n") + 2);
      frames.remove_prefix(frame.size());
      if (frame.starts_with(id_field)) {
        const auto end = frame.find('\n');
        const auto position = frame.substr(id_field.size(), end - id_field.size());
        source.position = whole_number(position);
        frame.remove_prefix(end + 1);
        renumbered.append(opening).append(position).append(closing);
      }
      if (!frame.starts_with(':'))
        renumbered += frame;
    }
    return renumbered;
  }

  static std::string positions(Sources::const_iterator each, Sources::const_iterator end) {
    std::string id;
    for (; each != end; ++each)
      if (const auto& position = each->second.position)
        id += fmt::format("{}{}-{}", id.empty() ? "" : ".", each->first.value, *position);
    return id;
  }

  std::string id_line() const {
    const auto id = positions(sources_.begin(), sources_.end());
    return id.empty() ? id : "id: " + id + '\n';
  }

  Context& context_;
  std::shared_ptr<LeasedExchange> exchange_;
  Sources sources_;
  bool gap_;
  Alarm tick_;
  Alarm opening_;
};

} // namespace

void stream_cluster_events(Context& context, const std::shared_ptr<LeasedExchange>& exchange) {
  const auto last = exchange->header("Last-Event-ID");
  const auto resumed = last.empty() ? std::nullopt : positions_in(last);
  if (!last.empty() && !resumed)
    return exchange->refuse(serve::bad_request("Last-Event-ID must be the id of an event, or 0"));
  if (exchange->method() == "HEAD")
    return exchange->open_stream();
  const bool gap = resumed && resumed->empty() && last != "0";
  // A member that the mirror does not show yet would be taken for one that is gone.
  context.cluster_view.mirror().catch_up([=, &context](const Result<void>& current) {
    if (!current)
      exchange->fail(current.error());
    else if (!exchange->over())
      exchange->hold(std::make_shared<EventMerger>(context, exchange, resumed, gap));
  });
}

void stream_own_events(Context& /*context*/, const serve::Request& request, EventId joined,
                       EventId latest) {
  const auto last = whole_number(request.http->header("Last-Event-ID"));
  const auto after = last ? std::clamp(EventId{*last}, joined, std::max(joined, latest)) : latest;
  request.http->add_header(position_header, std::to_string(after.value));
  request.http->open_stream();
  serve::relay_events(request, {{}, after}, 0);
}

} // namespace roomhost::cluster

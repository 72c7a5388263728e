#include <roomhost/node/cluster/cluster.hpp>

#include <roomhost/node/cluster/events.hpp>
#include <roomhost/node/cluster/listing.hpp>
#include <roomhost/node/service/event_intake.hpp>
#include <roomhost/node/service/tokens.hpp>

#include <fmt/core.h>

namespace roomhost::cluster {
namespace {

using serve::LogLevel;

/// Beyond the lease: etcd looks for leases that have run out only twice a second.
constexpr std::chrono::seconds takeover_margin{2};
constexpr Millis between_joins{250};
constexpr Millis between_drain_checks{20};

/// Probes, metrics and the console's files are about this node alone.
bool needs_no_cluster(const serve::Route& route) {
  return route.path == "/metrics" ||
         (route.access == serve::Access::anyone && route.path != "/readyz" &&
          route.path != serve::callback_path);
}

} // namespace

Cluster::Cluster(Parts parts)
    : parts_{std::move(parts)},
      context_{parts_.loop, parts_.node,         parts_.api,
               parts_.log,  parts_.cluster_view, ownership_,
               peers_,      placement_,          parts_.settings.lease + takeover_margin} {
  if (parts_.database)
    adoption_.emplace(parts_.cluster_view, *parts_.database, ownership_, parts_.node);
  auto& rooms = parts_.node.rooms;
  const auto owned = [this](const RoomId& room) { return ownership_.has(room); };
  parts_.cluster_view.set_listener(
      {[&rooms, owned](std::vector<StoredRoom> all) { rooms.mirror_all(std::move(all), owned); },
       [&rooms, owned](StoredRoom room) {
         const bool ours = owned(room.id);
         rooms.mirror(std::move(room), ours);
       },
       [&rooms](const RoomId& room) { rooms.drop(room); },
       [this](etcd::LeaseId member) { on_member_gone(member); },
       [this](const Error& cause) { on_lease_lost(cause); }});
  parts_.node.own_room = [this](const RoomId& room, auto done) {
    ownership_.take_pinned(room, std::move(done));
  };
  parts_.node.owner_of = [this](const RoomStatus& status) -> std::string {
    if (ownership_.at_work(status))
      return parts_.settings.url;
    const auto* owner = parts_.cluster_view.owner(status.id);
    return owner && owner->lease != session_.self().lease ? owner->url : "";
  };
}

Cluster::~Cluster() {
  parts_.cluster_view.stop();
}

// -- Membership -----------------------------------------------------------------------------------

void Cluster::join(Handler<void> done) {
  attempt_to_join(std::move(done));
}

void Cluster::attempt_to_join(Handler<void> first) {
  if (parts_.node.stopping)
    return;
  const auto joined = [this, first = std::move(first)](const Result<void>& outcome) {
    if (outcome) {
      obstacle_.clear();
      joined_at_ = latest_event_;
      parts_.log.note(LogLevel::info,
                      fmt::format("joined the cluster as {} (nodes: {})", parts_.settings.url,
                                  parts_.cluster_view.members().size()));
      if (parts_.node.stopping)
        session_.announce_leaving();
      else if (adoption_)
        adoption_->search_soon();
    } else if (first && outcome.error().code != Errc::unavailable) {
      return first(outcome);
    } else {
      if (std::exchange(obstacle_, outcome.error().detail) != outcome.error().detail)
        parts_.log.note(LogLevel::warn, "cannot join the cluster yet: " + obstacle_);
      rejoining_.set(between_joins, [this] { attempt_to_join(nullptr); });
    }
    if (first)
      first({});
  };
  const auto enter = [this, joined](const Result<std::string>& format) {
    if (!format)
      return joined(format.error());
    parts_.cluster_view.join({{}, parts_.settings.url, new_token("rhn"), parts_.capacity},
                             parts_.settings.lease, *format, joined);
  };
  if (parts_.database)
    parts_.database->bind(
        [enter, alive = std::weak_ptr{alive_}](const Result<std::string>& format) {
          if (!alive.expired())
            enter(format);
        });
  else
    enter(etcd::plain_format);
}

/// Requests go first, so that none is told how its work was cancelled.
void Cluster::on_lease_lost(const Error& cause) {
  parts_.log.note(LogLevel::error, "lost its lease, and is retiring its rooms: " + cause.detail);
  for (const auto& exchange : exchanges_.unfinished()) {
    auto error = lease_lost();
    error.retryable = exchange->method() == "GET";
    error.detail += error.retryable ? "" : "; the request may have run";
    exchange->fail(error);
  }
  ownership_.abandon([this] { attempt_to_join(nullptr); });
}

void Cluster::on_member_gone(etcd::LeaseId member) {
  if (adoption_)
    adoption_->search_soon();
  for (const auto& exchange : exchanges_.unfinished())
    if (!exchange->over() && exchange->awaited == member)
      std::exchange(exchange->on_member_gone, nullptr)();
}

// -- Requests -------------------------------------------------------------------------------------

void Cluster::take(const httpd::ExchangePtr& http) {
  if (!http->header(peer_header).empty())
    return take_from_peer(http);
  if (!parts_.api.lets_in(*http))
    return;
  serve::Request request{parts_.node, http};
  const auto route = serve::Api::route(request);
  if (!route || !*route || needs_no_cluster(**route))
    return parts_.api.dispatch(http, false);
  if (auto health = session_.health(); !health) {
    // The cause names etcd's addresses.
    if (const auto who = parts_.api.identify(*route, request); !who || !who->admin)
      health.error().detail = "the node is out of touch with its cluster";
    return http->refuse(health.error());
  }
  // A sign-in's callback needs no token, but only the room's owner may start the room.
  if ((*route)->access == serve::Access::anyone && request.room.valid())
    return route_request(*route, std::move(request), {false});
  if ((*route)->access == serve::Access::anyone)
    return parts_.api.dispatch(http, false);
  admit(*route, request, false);
}

/// A token that this node does not know may have been made a moment ago, on another.
void Cluster::admit(const serve::Route* route, const serve::Request& request, bool caught_up) {
  const auto identity = parts_.api.identify(route, request);
  if (identity)
    return route_request(route, request, {identity->admin});
  if (caught_up || serve::token_of(request).empty())
    return request.http->refuse(identity.error());
  parts_.cluster_view.mirror().catch_up([this, route, request](const Result<void>& current) {
    if (current)
      admit(route, request, true);
    else
      request.http->refuse(current.error());
  });
}

void Cluster::take_from_peer(const httpd::ExchangePtr& http) {
  if (!session_.health() || !serve::same_hash(http->header(peer_header), session_.self().key))
    return http->refuse({Errc::unavailable, "this is not the node that was meant", true},
                        misdirected);
  serve::Request request{parts_.node, http};
  const auto route = serve::Api::route(request);
  if (!route || !*route)
    return parts_.api.dispatch(http, true);
  route_request(*route, std::move(request),
                {!http->header(admin_header).empty(), true, !http->header(placed_header).empty()});
}

void Cluster::route_request(const serve::Route* route, serve::Request request, Sender sender) {
  if (!session_.serves(session_.self().lease))
    return request.http->refuse(session_.health().error());
  if (!serve::Api::charge(*route, request, sender.admin))
    return;
  // These two never come to `Api::dispatch`.
  if (!sender.peer &&
      (route->handle == serve::list_rooms || route->handle == serve::stream_all_events) &&
      !parts_.api.review(*route, request))
    return;
  const auto exchange = exchanges_.open(request.http, request.room);
  request.http = exchange;
  if (route->handle == serve::list_rooms)
    return (sender.peer ? list_own_rooms : list_all_rooms)(context_, std::move(request));
  if (route->handle == serve::stream_all_events && !sender.peer)
    return stream_cluster_events(context_, exchange);
  if (route->handle == serve::stream_all_events)
    return parts_.node.intake.catch_up(
        [this, request] { stream_own_events(context_, request, joined_at_, latest_event_); });
  const auto serve = [this, route, exchange, sender] {
    if (exchange->room().valid())
      route_to_owner(context_, exchange, *route, sender);
    else
      parts_.api.dispatch(exchange, sender.admin);
  };
  route->is_upload() ? serve() : exchange->gather(serve);
}

// -- Stopping -------------------------------------------------------------------------------------

void Cluster::hand_over() {
  stopping_since_ = std::chrono::steady_clock::now();
  rejoining_.cancel();
  session_.announce_leaving();
  ownership_.hand_over();
}

void Cluster::finish_requests(Millis drain, std::function<void()> done) {
  auto forwarded = exchanges_.unfinished();
  std::erase_if(forwarded, [](const auto& exchange) { return !exchange->awaited; });
  const bool any_work = std::any_of(forwarded.begin(), forwarded.end(), [](const auto& exchange) {
    return exchange->method() != "GET";
  });
  if (any_work && !hurried_ && std::chrono::steady_clock::now() < stopping_since_ + drain)
    return draining_.set(between_drain_checks,
                         [this, drain, done] { finish_requests(drain, done); });
  for (const auto& exchange : forwarded)
    exchange->fail({Errc::unavailable,
                    "the node is shutting down; the request may have run on the room's own node",
                    exchange->method() == "GET"});
  done();
}

void Cluster::leave(bool all_closed, std::function<void()> done) {
  ownership_.stop();
  session_.leave(all_closed, [this, done = std::move(done)] {
    parts_.cluster_view.stop();
    done();
  });
}

} // namespace roomhost::cluster

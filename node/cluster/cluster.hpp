#pragma once

#include <roomhost/node/cluster/adoption.hpp>
#include <roomhost/node/cluster/context.hpp>
#include <roomhost/node/cluster/request_router.hpp>
#include <roomhost/node/cluster/settings.hpp>

namespace roomhost::cluster {

/// Makes a node one of several. It stands between the server and the API, which sees only requests
/// that this node is to answer, and it keeps the node's rooms in step with etcd's.
class Cluster {
public:
  struct Parts {
    boost::asio::io_context& loop;
    serve::Services& node;
    serve::Api& api;
    const serve::ChangeQueue& changes;
    serve::Log& log;
    etcd::ClusterView& cluster_view;
    Settings settings;
    std::size_t capacity;
    /// Null without `--database`.
    postgres::ClusterStore* database = nullptr;
  };

  explicit Cluster(Parts parts);
  ~Cluster();

  /// Completes after the first attempt, and fails only if trying again cannot help. Otherwise the
  /// node keeps trying, also whenever it has lost its lease.
  void join(Handler<void> done);

  void take(const httpd::ExchangePtr& http);
  /// To be given every event of the node's host.
  void observe(const Event& event) { latest_event_ = std::max(latest_event_, event.id); }
  RoomOwnership& ownership() { return ownership_; }

  /// The steps of stopping. The host is shutting down, and each room goes once it has closed.
  void hand_over();
  /// Gives forwarded work until that time after `hand_over`, and then ends every request.
  void finish_requests(Millis drain, std::function<void()> done);
  void hurry() { hurried_ = true; }
  /// Unless `all_closed`, the lease is left to run out.
  void leave(bool all_closed, std::function<void()> done);

private:
  void attempt_to_join(Handler<void> first);
  void on_lease_lost(const Error& cause);
  void on_member_gone(etcd::LeaseId member);
  void take_from_peer(const httpd::ExchangePtr& http);
  void admit(const serve::Route* route, const serve::Request& request, bool caught_up);
  void route_request(const serve::Route* route, serve::Request request, Sender sender);

  Parts parts_;
  etcd::Session& session_{parts_.cluster_view.session()};
  LeasedExchanges exchanges_{session_};
  RoomOwnership ownership_{parts_.loop, session_, parts_.node, parts_.changes};
  Peers peers_{parts_.loop, parts_.settings.peer_ca_file};
  Placement placement_{parts_.cluster_view};
  Context context_;
  std::optional<Adoption> adoption_;
  Alarm rejoining_{parts_.loop};
  Alarm draining_{parts_.loop};
  /// Logged once, however often it recurs.
  std::string obstacle_;
  EventId joined_at_;
  EventId latest_event_;
  std::chrono::steady_clock::time_point stopping_since_;
  bool hurried_ = false;
  /// The database may answer after the end.
  std::shared_ptr<const bool> alive_ = std::make_shared<const bool>();
};

} // namespace roomhost::cluster

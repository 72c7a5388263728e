#include <roomhost/node/cluster/request_router.hpp>

#include <roomhost/messages/backoff.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/node/cluster/forward.hpp>

namespace roomhost::cluster {
namespace {

constexpr Backoff waits_for_an_owner{Millis{2}, Millis{100}};

/// What a request needs of a room that has no owner.
enum class Purpose {
  /// Nothing: any node can answer from the store.
  read,
  /// The same even if it has one, which may be dead.
  read_anywhere,
  /// An owner for a moment, which this node can be.
  change,
  /// An owner that may stay, and so is chosen by load.
  work,
};

Purpose purpose_of(const Context& context, const LeasedExchange& exchange,
                   const serve::Route& route) {
  if (route.needs == serve::Needs::sound_room || route.path == serve::callback_path)
    return Purpose::work;
  if (route.handle == serve::show_room_usage || route.handle == serve::create_token)
    return Purpose::read_anywhere;
  // Only its owner knows that no rewind is under way.
  if (route.method != "GET" || route.needs == serve::Needs::workspace)
    return Purpose::change;
  if (context.node.turns.journal() != nullptr) {
    if (route.handle == serve::show_journal)
      return to_lower(exchange.header("Accept")).find("text/event-stream") != std::string::npos
                 ? Purpose::work
                 : Purpose::read_anywhere;
    // An approval that outlived its owner is open again only once the room is recovered.
    if (route.handle == serve::list_questions)
      return Purpose::change;
  }
  return route.path.ends_with("/events") || route.path.ends_with("/mcp") ? Purpose::work
                                                                         : Purpose::read;
}

/// If the room is held here, it stays so until the request is over.
bool pin_room(Context& context, LeasedExchange& exchange, const serve::Route& route) {
  auto pin =
      context.ownership.pin(exchange.room(), purpose_of(context, exchange, route) == Purpose::work);
  if (!pin)
    return false;
  // Or anyone could make etcd take two writes for each request.
  if (route.access == serve::Access::anyone)
    context.ownership.linger(exchange.room());
  exchange.hold(std::move(pin));
  return true;
}

/// Only its request keeps it, so nothing of it runs once that is over. It tries again only when it
/// is certain that nothing has been done.
class RequestRouter : public std::enable_shared_from_this<RequestRouter> {
public:
  RequestRouter(Context& context, std::shared_ptr<LeasedExchange> exchange,
                const serve::Route& route, Sender sender)
      : context_{context}, exchange_{std::move(exchange)}, room_{exchange_->room()}, route_{route},
        purpose_{purpose_of(context, *exchange_, route)}, sender_{sender}, pause_{context.loop},
        deadline_{context.loop} {}

  ~RequestRouter() { settle_placement(); }

  void begin() {
    deadline_.set(context_.owner_timeout, [this] {
      const auto self = shared_from_this();
      overdue_ = true;
      if (!fetch_.may_have_arrived())
        exchange_->fail(obstacle_);
    });
    step();
  }

private:
  /// A client may still answer and cancel what runs in a room that is being handed over.
  bool is_new_work() const {
    return route_.needs == serve::Needs::sound_room &&
           exchange_->header("Mcp-Session-Id").empty() &&
           exchange_->body().find(R"("requestState")") == std::string::npos;
  }

  void step() {
    const auto self = shared_from_this();
    if (exchange_->over() || !exchange_->current())
      return;
    if (context_.node.stopping && is_new_work())
      return turn_away();
    if (pin_room(context_, *exchange_, route_))
      return serve_here();
    if (purpose_ == Purpose::read_anywhere)
      return serve_once_caught_up();
    if (context_.ownership.being_given_up(room_))
      return wait();
    const auto* owner = context_.cluster_view.owner(room_);
    if (context_.ownership.has(room_) || (owner && owner->lease == context_.self().lease))
      return take();
    // The node that chose this one saw no owner, so this mirror is most likely behind.
    if (sender_.placed && owner && !std::exchange(caught_up_, false))
      return catch_up();
    if (sender_.peer)
      return sender_.placed && !owner ? take() : turn_away();
    if (!owner)
      return find_owner();
    if (owner->leaving && is_new_work())
      return wait();
    forward_to(*owner, false);
  }

  void find_owner() {
    const bool exists = context_.node.rooms.find(room_) != nullptr;
    if (purpose_ == Purpose::read || (!exists && route_.handle != serve::put_room))
      return serve_once_caught_up();
    if (purpose_ == Purpose::change)
      return take();
    const auto* chosen = context_.placement.choose(room_, context_.self().lease, avoided_);
    if (!chosen)
      return wait();
    placing_ = true;
    if (chosen->lease == context_.self().lease)
      take();
    else
      forward_to(*chosen, true);
  }

  void serve_here() {
    deadline_.cancel();
    context_.api.dispatch(exchange_, sender_.admin);
  }

  void serve_once_caught_up() { std::exchange(caught_up_, false) ? serve_here() : catch_up(); }

  void turn_away() {
    if (sender_.peer)
      exchange_->refuse({Errc::unavailable, "this node does not have the room", true}, misdirected);
    else
      exchange_->refuse({Errc::unavailable, "the node is shutting down", true});
  }

  void take() {
    if (context_.node.stopping)
      return turn_away();
    context_.ownership.take(room_, next_step([](RequestRouter& self) { self.settle_placement(); }));
  }

  void catch_up() {
    context_.cluster_view.mirror().catch_up(
        next_step([](RequestRouter& self) { self.caught_up_ = true; }));
  }

  Handler<void> next_step(void (*first)(RequestRouter&)) {
    return [weak = weak_from_this(), first](const Result<void>& done) {
      const auto self = weak.lock();
      if (!self)
        return;
      if (!done)
        return self->exchange_->fail({done.error().code, done.error().detail, true});
      first(*self);
      self->step();
    };
  }

  void wait() {
    if (overdue_)
      return exchange_->fail(Error{obstacle_});
    caught_up_ = false;
    pause_.set(waits_for_an_owner.after(++waits_), [this] { step(); });
  }

  void forward_to(const etcd::Member& member, bool placed) {
    caught_up_ = false;
    const auto untouched = [this, placed, lease = member.lease](std::optional<Error> unreached) {
      fetch_ = {};
      if (std::exchange(placing_, false))
        context_.placement.withdraw(room_);
      if (placed)
        avoided_.insert(lease);
      if (unreached)
        obstacle_ = std::move(*unreached);
      // The first refusal most likely means that the mirror is a moment behind.
      if (!unreached && waits_++ == 0)
        catch_up();
      else
        wait();
    };
    exchange_->attempt(
        [&] {
          forward(context_, exchange_, member,
                  {sender_.admin, placed, untouched, route_.is_upload(),
                   route_.handle == serve::get_file},
                  fetch_);
        },
        httpd::Reached::nothing);
  }

  void settle_placement() {
    if (std::exchange(placing_, false))
      context_.placement.settled(room_);
  }

  Context& context_;
  std::shared_ptr<LeasedExchange> exchange_;
  const RoomId& room_;
  const serve::Route& route_;
  Purpose purpose_;
  Sender sender_;
  Fetch fetch_;
  Alarm pause_;
  Alarm deadline_;
  Error obstacle_{Errc::unavailable, "the room is between two nodes", true};
  std::set<etcd::LeaseId> avoided_;
  unsigned waits_ = 0;
  bool caught_up_ = false;
  bool placing_ = false;
  bool overdue_ = false;
};

} // namespace

void route_to_owner(Context& context, const std::shared_ptr<LeasedExchange>& exchange,
                    const serve::Route& route, Sender sender) {
  if (exchange->over() || !exchange->current())
    return;
  // The usual case needs none of the rest.
  if (!context.node.stopping && pin_room(context, *exchange, route))
    return context.api.dispatch(exchange, sender.admin);
  const auto router = std::make_shared<RequestRouter>(context, exchange, route, sender);
  exchange->hold(router);
  router->begin();
}

} // namespace roomhost::cluster

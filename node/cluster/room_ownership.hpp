#pragma once

#include <roomhost/node/api/request.hpp>
#include <roomhost/storage/etcd/session.hpp>

namespace roomhost::cluster {

/// The rooms that this node owns. Each is given up as soon as it is idle and nobody uses it, so
/// that its next work goes wherever there is most space.
class RoomOwnership {
public:
  /// Keeps a room here while it is kept.
  using Pin = std::shared_ptr<const void>;

  RoomOwnership(boost::asio::io_context& loop, etcd::Session& session, serve::Services& node,
                const serve::ChangeQueue& changes)
      : loop_{loop}, session_{session}, node_{node}, changes_{changes}, sweep_{loop} {}

  /// Null unless the room is held. Only `work` makes the node count as its owner to clients.
  Pin pin(const RoomId& room, bool work);
  /// Keeps a held room for some time after its last pin, unless it starts and retires meanwhile.
  void linger(const RoomId& room);
  /// Also while it is being taken or given up.
  bool has(const RoomId& room) const { return owned_.contains(room); }
  bool being_given_up(const RoomId& room) const;
  /// The status may show recovered turns before their recovery has been reported here.
  bool at_work(const RoomStatus& status) const;
  std::vector<RoomId> at_work_between(const RoomId& first, const RoomId& last) const;

  /// Succeeds also when another node was first. Not for a room that is held or being given up. With
  /// a database, the host takes up the room's open turns before any request.
  void take(const RoomId& room, Handler<void> done);

  /// For a room in any phase. Fails if another node has it.
  void take_pinned(const RoomId& room, Handler<Pin> done);

  /// What the host's listener hears.
  void on_busy(const RoomId& room);
  void on_idle(const RoomId& room, bool has_error);

  /// From now on every idle room is given up, whoever uses it.
  void hand_over();
  /// The lease is lost. Retires every room, and calls `gone` when nothing is left of any.
  void abandon(std::function<void()> gone);
  void stop();

private:
  using Clock = std::chrono::steady_clock;
  /// A room that is `lost` is suspended once, and is then `clearing` until it is idle.
  enum class Phase { taking, held, leaving, lost, clearing };

  /// Of the turns that are open in the database.
  enum class Recovery { done, due, under_way };

  struct OwnedRoom {
    Phase phase = Phase::taking;
    Recovery recovery = Recovery::done;
    std::vector<Handler<void>> takers;
    std::size_t pins = 0;
    bool worked = false;
    Clock::time_point last_work;
    Clock::time_point lingers_until;
    /// As the host last said.
    bool busy = false;
    bool has_error = false;
    /// The host or etcd has yet to answer about it.
    bool awaiting_answer = false;
  };
  using OwnedRoomPtr = std::shared_ptr<OwnedRoom>;

  bool wanted(const RoomId& room, const OwnedRoom& owned_room) const;
  void recover(const RoomId& room, const OwnedRoomPtr& owned_room);
  void review(const RoomId& room);
  void review_soon(const RoomId& room);
  void give_up(const RoomId& room, const OwnedRoomPtr& owned_room);
  void clear_out(const RoomId& room, const OwnedRoomPtr& owned_room);
  void erase(const RoomId& room);
  void sweep();
  void sweep_soon();

  boost::asio::io_context& loop_;
  etcd::Session& session_;
  serve::Services& node_;
  const serve::ChangeQueue& changes_;
  std::map<RoomId, OwnedRoomPtr> owned_;
  Alarm sweep_;
  bool handing_over_ = false;
  std::function<void()> gone_;
  /// Pins and the host's answers may come after the end.
  std::shared_ptr<const bool> running_ = std::make_shared<const bool>();
};

} // namespace roomhost::cluster

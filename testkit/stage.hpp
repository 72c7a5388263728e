#pragma once

#include <roomhost/actors/runtime/actor.hpp>

#include <caf/scheduler/test_coordinator.hpp>

namespace roomhost::testkit {

/// A message at the front of an actor's mailbox. An actor that has yet to start may have none.
class Flow {
public:
  Flow(caf::scheduled_actor& receiver, const caf::mailbox_element* mail)
      : receiver_{receiver}, mail_{mail} {}

  bool has_message() const { return mail_ != nullptr; }

  /// The message, if it is an `M`.
  template <class M>
  const M* as() const {
    if (mail_ == nullptr || !mail_->content().match_elements<M>())
      return nullptr;
    return &mail_->content().get_as<M>(0);
  }

  /// Each is an actor's kind, such as `room` or `connection`. What comes from a fake or a timer is
  /// from `world`.
  std::string_view from() const;
  std::string_view to() const { return receiver_.name(); }

  caf::actor_id sender() const;
  caf::actor_id receiver() const { return receiver_.id(); }

  /// `room#7 -> connection#9: Close`
  std::string describe() const;

private:
  caf::scheduled_actor& receiver_;
  const caf::mailbox_element* mail_;
};

/// A type's name, without roomhost's namespaces.
std::string short_name(const std::type_info& type);

/// An actor system with no threads and a virtual clock. Nothing happens until it is told which
/// actor takes its next message.
class Stage {
public:
  explicit Stage(bool traced = true);
  ~Stage();
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

  caf::actor_system& system() { return system_; }

  // -- Messages -----------------------------------------------------------------------------------

  /// How many actors have something to do. The one that has waited longest is number 0.
  std::size_t ready() const { return scheduler_.jobs.size(); }
  Flow peek(std::size_t actor) const;
  void step(std::size_t actor);
  /// The actor dies once it has taken the messages that it has now.
  void kill(std::size_t actor);
  /// The actor with that id throws once it has taken them. Says whether there is one.
  bool crash(caf::actor_id actor);
  /// The newest living actor of that kind that has taken a step, or zero.
  caf::actor_id newest(std::string_view kind) const;
  /// Has that actor take all its messages.
  void drain(caf::actor_id actor);

  /// Moves the first such message to the front of its mailbox, and gives its actor's number.
  std::optional<std::size_t> bring_forward(const std::function<bool(const Flow&)>& wanted);

  /// Sees each message just before its actor does.
  std::function<void(const Flow&)> on_deliver;
  /// The actor that is running, or zero.
  caf::actor_id running() const { return running_; }

  // -- Time ---------------------------------------------------------------------------------------

  Time now() const { return scheduler_.clock().now(); }
  std::optional<Time> next_timer() const;
  /// Timers that fall due send their messages, which then wait like any other.
  void advance_to(Time time);

  // -- The trace ----------------------------------------------------------------------------------

  bool traced() const { return traced_; }
  void note(std::string_view line);
  const std::string& trace() const { return trace_; }

private:
  struct Config : caf::actor_system_config {
    Config();
  };

  /// Actors keep a pointer to their last execution unit, so CAF's short-lived one will not do.
  struct Unit final : caf::execution_unit {
    using caf::execution_unit::execution_unit;
    void exec_later(caf::resumable* job) override { system().scheduler().enqueue(job); }
  };

  caf::scheduled_actor& actor_at(std::size_t actor) const;

  Config config_;
  /// Made once the system is, and destroyed after it.
  std::optional<Unit> unit_;
  caf::actor_system system_{config_};
  caf::scheduler::test_coordinator& scheduler_;
  Time start_;
  std::map<caf::actor_id, caf::actor_addr> seen_;
  caf::actor_id running_ = 0;
  bool traced_;
  std::string trace_;
};

} // namespace roomhost::testkit

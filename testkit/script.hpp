#pragma once

#include <roomhost/messages/protocol/children.hpp>
#include <roomhost/messages/protocol/host.hpp>
#include <roomhost/testkit/rig.hpp>

namespace roomhost::testkit {

/// Narrows an expectation to an actor's kind: `host`, `room`, `feed`, `resolution`, `connection`,
/// `call`, `listing`, `agent`, `relay`, `turn`, `journal`, `client` or `world`. Empty is any.
struct Route {
  std::string_view from;
  std::string_view to;
};

/// Tells a race as a story. Nothing moves but in `expect`, `until`, `deliver_first`, `run` and
/// `advance`; then messages flow in order, and the world does each action that is not held.
class Script : public Rig {
public:
  explicit Script(std::size_t max_live_generations = 0, std::size_t max_starting_agents = 0,
                  std::size_t max_live_agents = 0)
      : Rig{max_live_generations, true, max_starting_agents, max_live_agents} {}

  // -- Send this ----------------------------------------------------------------------------------

  Client& client() { return client_; }

  template <class M>
  decltype(auto) send(M message) {
    return client_.send(std::move(message));
  }

  /// Puts a room whose workspace is `/work/ID`, unless another is given.
  void put(const RoomId& room, RoomSettings settings, std::string workspace = "");

  // -- Expect that --------------------------------------------------------------------------------

  /// Runs until such a message is its receiver's next, and leaves it there.
  template <class M>
  const M& until(Route route = {}) {
    return *stage().peek(run_to(matcher<M>(route), typeid(M))).template as<M>();
  }

  /// Runs until such a message has been taken.
  template <class M>
  void expect(Route route = {}) {
    stage().step(run_to(matcher<M>(route), typeid(M)));
  }

  /// Such a message has been sent. It overtakes all that waits before it.
  template <class M>
  void deliver_first(Route route = {}) {
    const auto actor = stage().bring_forward(matcher<M>(route));
    if (!actor)
      fail_expectation("no " + short_name(typeid(M)) + " is waiting");
    stage().step(*actor);
  }

  /// Runs until nothing more can happen, and fails if such a message flows.
  template <class M>
  void expect_no(Route route = {}) {
    if (run_until(matcher<M>(route)))
      fail_expectation("did not expect " + short_name(typeid(M)));
  }

  /// No message waits, and no action but those that are held.
  void expect_nothing_more();

  /// Runs until nothing more can happen.
  void run();

  /// Runs, while the clock goes from timer to timer.
  void advance(caf::timespan duration);

  // -- Hold, fail, release ------------------------------------------------------------------------

  /// Actions whose names match the glob wait for `release` or `fail`, until `let_through`.
  void hold(std::string glob) { held_.push_back(std::move(glob)); }
  void let_through(const std::string& glob) { std::erase(held_, glob); }

  /// Each runs until such an action has been asked for, and ends the oldest one.
  void release(std::string_view glob) { actions().release(await_action(glob)); }
  void fail(std::string_view glob) { actions().fail(await_action(glob)); }

  /// Actors of that kind take no message until they are resumed.
  void pause(std::string kind) { paused_.push_back(std::move(kind)); }
  void resume(const std::string& kind) { std::erase(paused_, kind); }

  /// The newest actor of that kind throws, once it has taken the messages that it has now.
  void crash(std::string_view kind) {
    if (!stage().crash(stage().newest(kind)))
      fail_expectation("there is no " + std::string{kind});
  }

  /// Runs, and says how often such an action has been asked for.
  std::size_t asked(std::string_view glob);

private:
  using Matcher = std::function<bool(const Flow&)>;

  template <class M>
  static Matcher matcher(Route route) {
    return [route](const Flow& flow) {
      return flow.as<M>() != nullptr && (route.from.empty() || route.from == flow.from()) &&
             (route.to.empty() || route.to == flow.to());
    };
  }

  bool take_one_step();
  std::optional<std::size_t> next_actor();
  std::optional<std::size_t> next_action();
  std::optional<std::size_t> run_until(const Matcher& wanted);
  std::size_t run_to(const Matcher& wanted, const std::type_info& type);
  std::size_t await_action(std::string_view glob);
  [[noreturn]] void fail_expectation(const std::string& what);

  Client& client_ = add_client();
  std::vector<std::string> held_;
  std::vector<std::string> paused_;
};

} // namespace roomhost::testkit

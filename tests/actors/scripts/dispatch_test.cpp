#include "story.hpp"

#include <roomhost/actors/runtime/spawn.hpp>

// What only a program's own actors do to roomhost's.

namespace roomhost::test {
namespace {

/// Notes the ticket of each message.
class TicketTaker final : public Actor {
public:
  static constexpr const char* name = "taker";
  using Handle = Accepts<msg::Leave>;
  using Setup = std::vector<std::uint64_t>*;

  TicketTaker(caf::scheduled_actor& self, Setup taken) : Actor{self}, taken_{taken} {}
  void on(msg::Leave& leave) { taken_->push_back(leave.ticket.value); }

private:
  Setup taken_;
};

} // namespace

TEST_CASE_METHOD(Script, "an urgent message overtakes those that wait", "[dispatch]") {
  std::vector<std::uint64_t> taken;
  const auto taker = spawn_actor<TicketTaker>(stage().system(), &taken);
  caf::anon_send(taker, msg::Leave{.ticket = {1}});
  caf::anon_send(taker, msg::Leave{.ticket = {2}});
  caf::anon_send<caf::message_priority::high>(taker, msg::Leave{.ticket = {3}});
  run();
  CHECK(taken == std::vector<std::uint64_t>{3, 1, 2});
}

TEST_CASE_METHOD(Script, "a message with no reply gets an empty one if it is sent as a request",
                 "[dispatch]") {
  std::vector<std::uint64_t> taken;
  const auto taker = spawn_actor<TicketTaker>(stage().system(), &taken);
  run();
  auto* self = caf::actor_cast<caf::scheduled_actor*>(taker);
  const auto id = self->new_request_id(caf::message_priority::normal);
  bool answered = false;
  self->add_multiplexed_response_handler(id.response_id(), {[&] { answered = true; }});
  self->eq_impl(id, self->ctrl(), nullptr, msg::Leave{.ticket = {1}});
  run();
  CHECK(taken.size() == 1);
  CHECK(answered);
}

} // namespace roomhost::test

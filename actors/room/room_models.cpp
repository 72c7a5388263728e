#include <roomhost/actors/room/room_actor.hpp>

namespace roomhost {
namespace {

constexpr std::string_view the_provider = "the model's provider";

} // namespace

void RoomActor::on(msg::ReadUsage&, Promise<Usage> done) {
  heard_from_client();
  usage_readers_.push_back(std::move(done));
}

void RoomActor::on(msg::ModelUsed& used) {
  usage_.on(used);
  if (used.usage.tokens() > 0 && !used.usage.estimated)
    on_served_by(the_provider);
}

void RoomActor::on(msg::UsageRead& read) {
  usage_.on(read);
  if (read.result)
    return;
  const auto& cause = read.result.error();
  const Error error{cause.code, "the room's usage could not be read: " + cause.detail, true};
  admission_.refuse_all(error);
  for (auto& done : std::exchange(usage_readers_, {}))
    done.answer(error);
  if (auto* generation = unfenced(); generation != nullptr && generation->awaits_usage())
    generation->fail(error);
}

void RoomActor::serve_usage() {
  auto* generation = unfenced();
  const bool for_relay =
      generation != nullptr && !generation->failure() && generation->awaits_usage();
  if (const auto* total = for_relay || !usage_readers_.empty() ? usage_.total() : nullptr) {
    if (for_relay)
      generation->tell_usage(*total);
    for (auto& done : std::exchange(usage_readers_, {}))
      done.answer(*total);
  }
  if (!generation_ && admission_.empty())
    usage_.forget();
}

void RoomActor::on(msg::KeyRefused&) {
  on_refused_by(std::string{the_provider});
}

void RoomActor::on(msg::NetworkDenied& denied) {
  if (denied.start == starts_)
    notice("network_denied", denied.detail);
}

void RoomActor::notice(std::string_view code, const std::string& detail) {
  if (unfenced() != nullptr)
    notices_.add(turns_.active() ? turns_.latest() : TurnId{}, code, detail);
}

} // namespace roomhost

#include <roomhost/testkit/fakes/relay.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace roomhost::testkit {

FakeRelay::FakeRelay(Actions& actions, Owner owner, ModelRelayOptions options, ModelSink sink)
    : FakeHandle{actions, "model relay", std::move(owner)}, options_{std::move(options)},
      sink_{std::move(sink)} {
  access_.url = "http://relay.test";
  access_.key =
      fmt::format("stand-in-{}-{}", this->owner().room.value, this->owner().generation.value);
  if (options_.sealed)
    access_.forward = {sandbox_relay_port};
}

std::size_t FakeRelay::count(Stage stage) const {
  return std::count_if(requests_.begin(), requests_.end(),
                       [&](const auto& request) { return request.second.stage == stage; });
}

ModelRequestId FakeRelay::ask(const Usage& reply, std::string model) {
  const ModelRequestId id{requests_.size() + 1};
  requests_[id].reply = reply;
  report(model_request::Arrived{id, model.empty() ? options_.model : std::move(model),
                                usual_estimate});
  return id;
}

void FakeRelay::report(model_request::Report report) {
  if (asked_to_close())
    return;
  if (const auto* ended = std::get_if<model_request::Ended>(&report)) {
    auto& stage = requests_.at(ended->id).stage;
    if (stage >= Stage::ended)
      return;
    stage = Stage::ended;
  }
  sink_(std::move(report));
}

void FakeRelay::pass(ModelRequestId id) {
  using model_request::Ended;
  auto& request = requests_.at(id);
  if (request.stage != Stage::waiting)
    return;
  request.stage = Stage::passed;
  request.was_passed = true;
  if (on_pass)
    on_pass(id);
  add_action(
      "provider: reply",
      [this, id, &request] {
        if (request.stage == Stage::passed)
          report(model_request::Counted{id, request.reply});
        report(Ended{id, request.reply});
      },
      [this, id] {
        report(Ended{id, std::nullopt, Ended::Trouble::provider_failed, "answered HTTP 500"});
      });
}

void FakeRelay::stop(ModelRequestId id, Error why) {
  if (auto& request = requests_.at(id); request.stage < Stage::ended) {
    request.stage = Stage::stopped;
    request.stopped_with = std::move(why);
  }
}

} // namespace roomhost::testkit

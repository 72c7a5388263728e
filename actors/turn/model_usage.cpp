#include <roomhost/actors/turn/model_usage.hpp>

#include <roomhost/messages/to_json.hpp>

namespace roomhost {

void ModelUsage::begin(msg::ModelRelay relay) {
  relay_ = std::move(relay);
  relayed_ = static_cast<bool>(relay_);
  any_passed_ = false;
  failure_.reset();
  turn_.actor.tell(relay_, msg::MeterTurn{turn_.actor.handle<msg::ModelUser>(),
                                          turn_.progress.usage, turn_.trace});
}

void ModelUsage::on(const step::Spent& spent) {
  if (relayed_)
    return;
  add(turn_.progress.model, spent.usage);
  turn_.actor.tell(turn_.setup.room, msg::ModelUsed{0, turn_.progress.model, spent.usage});
  if (!turn_.trace || !spent.took)
    return;
  auto span = spans::reported_model_request(
      turn_.span_place(), *turn_.settings->agent,
      spent.model.empty() ? turn_.progress.model : spent.model, *spent.took);
  spans::end_model_request(span, spent.usage,
                           spent.status == TurnStatus::completed ? "" : name_of(spent.status));
}

void ModelUsage::on(const msg::ModelUsed& used) {
  auto& open = turn_.progress.model_requests;
  turn_.note_progress(used.open);
  if (used.open) {
    any_passed_ = true;
    failure_.reset();
    return open.push_back({used.request, used.model, used.usage});
  }
  std::erase_if(open, [&](const auto& request) { return request.number == used.request; });
  if (used.usage.tokens() > 0)
    add(used.model, used.usage);
}

/// Beside requests that pass, one that is refused is something on the side, such as for a title.
void ModelUsage::on(const msg::ModelFailed& failed) {
  if (!failed.unsent || !any_passed_)
    failure_ = failed.detail;
}

void ModelUsage::end() {
  stop_requests();
  relay_ = nullptr;
  for (auto& entry : end_model_requests(turn_.progress))
    turn_.record(std::move(entry));
}

void ModelUsage::add(const std::string& model, const Usage& usage) {
  turn_.record(entry::usage(model, usage));
  turn_.progress.usage += usage;
}

} // namespace roomhost

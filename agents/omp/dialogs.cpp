#include <roomhost/agents/omp/dialogs.hpp>

#include <roomhost/messages/json/writer.hpp>

#include <algorithm>

namespace roomhost::omp {
namespace {

constexpr std::size_t most_open_dialogs = 64;

template <class Value>
step::Write dialog_response(const std::string& id, std::string_view key, const Value& value) {
  return {JsonObject{}.add("type", "extension_ui_response").add("id", id).add(key, value).take()};
}

step::Write dialog_refusal(const std::string& id) {
  return dialog_response(id, "cancelled", true);
}

} // namespace

void Dialogs::read(JsonView frame, bool refusing, Steps& out) {
  const auto method = frame["method"].string();
  if (method == "cancel") {
    if (auto target = frame["targetId"].string(); open_.erase(target) != 0)
      out.emplace_back(step::AskWithdrawn{std::move(target)});
    return;
  }
  const auto id = frame["id"].string();
  const bool asks =
      method == "select" || method == "confirm" || method == "input" || method == "editor";
  if (!asks || open_.contains(id))
    return;
  if (refusing || open_.size() == most_open_dialogs) {
    out.emplace_back(dialog_refusal(id));
    return;
  }

  step::Asked asked{id, frame["title"].string(), {}};
  for (const auto& option : frame["options"].elements())
    asked.options.push_back(option.string());
  if (method == "confirm")
    asked.options = {"Yes", "No"};
  for (const auto* key : {"message", "prefill"})
    if (const auto more = frame[key].string(); !more.empty())
      asked.title.append("\n").append(more);
  open_.emplace(id, Dialog{method == "confirm", asked.options});
  out.emplace_back(std::move(asked));
}

void Dialogs::answer(const std::string& id, const Answer& answer, Steps& out) {
  const auto dialog = open_.extract(id);
  if (!dialog)
    return;
  const auto& options = dialog.mapped().options;
  if (!answer ||
      (!options.empty() && std::find(options.begin(), options.end(), *answer) == options.end()))
    out.emplace_back(dialog_refusal(id));
  else if (dialog.mapped().yes_or_no)
    out.emplace_back(dialog_response(id, "confirmed", *answer == options.front()));
  else
    out.emplace_back(dialog_response(id, "value", *answer));
}

void Dialogs::refuse_all(Steps& out) {
  for (const auto& [id, dialog] : open_) {
    out.emplace_back(dialog_refusal(id));
    out.emplace_back(step::AskWithdrawn{id});
  }
  open_.clear();
}

} // namespace roomhost::omp

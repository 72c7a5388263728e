#include <roomhost/testkit/fakes/deeds.hpp>

#include <roomhost/messages/text.hpp>

namespace roomhost::testkit {

void Deeds::add(Deed deed) {
  if (stage_.traced())
    stage_.note("  asked: " + deed.name);
  history_.push_back(deed.name);
  waiting_.push_back(std::move(deed));
}

void Deeds::drop(std::size_t deed) {
  waiting_.erase(waiting_.begin() + static_cast<std::ptrdiff_t>(deed));
}

void Deeds::perform(std::size_t deed, std::function<void()> Deed::*outcome, const char* label) {
  const auto taken = std::move(waiting_.at(deed));
  drop(deed);
  if (stage_.traced())
    stage_.note(label + taken.name);
  (taken.*outcome)();
}

std::optional<std::size_t> Deeds::find(std::string_view glob) const {
  for (std::size_t i = 0; i < waiting_.size(); ++i)
    if (glob_matches(glob, waiting_[i].name))
      return i;
  return std::nullopt;
}

std::size_t Deeds::count(std::string_view glob) const {
  return std::count_if(history_.begin(), history_.end(),
                       [&](const auto& name) { return glob_matches(glob, name); });
}

} // namespace roomhost::testkit

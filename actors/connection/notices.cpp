#include <roomhost/actors/connection/notices.hpp>

namespace roomhost {
namespace {

constexpr Millis notice_burst{100};
constexpr std::size_t most_change_bytes = 256 * kib;

} // namespace

void UpstreamNotices::add(Notice notice) {
  const auto bytes = notice.params.text().size();
  if (notice.kind == Notice::Kind::log || notice.kind == Notice::Kind::elicitation_complete) {
    if (logs_.admits(bytes, owner_.now()))
      pass_on_(std::move(notice));
    return;
  }
  if (change_bytes_ + bytes > most_change_bytes)
    return;
  if (changes_.try_emplace({notice.kind, notice.params["uri"].string()}, notice.params).second)
    change_bytes_ += bytes;
  if (burst_.running())
    return;
  burst_.start(notice_burst, [this] {
    for (auto& change : changes_)
      pass_on_({change.first.first, std::move(change.second)});
    clear();
  });
}

void UpstreamNotices::clear() {
  changes_.clear();
  change_bytes_ = 0;
  burst_.stop();
}

} // namespace roomhost

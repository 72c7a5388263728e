#include <roomhost/node/commands/rooms/journal_reader.hpp>

#include <roomhost/messages/backoff.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <thread>

namespace roomhost {
namespace {

constexpr Backoff pauses_between_streams{Millis{100}, Millis{2000}};

Seq seq_in(JsonView number) {
  return {static_cast<std::uint64_t>(number.integer().value_or(0))};
}

bool may_pass(const Error& error) {
  return error.code == Errc::unavailable || error.code == Errc::storage_failed ||
         error.code == Errc::at_capacity;
}

} // namespace

Result<void> JournalReader::read() {
  const auto filter = turn_ ? fmt::format("&turn={}", turn_.value) : "";
  for (;;) {
    const auto asked = last_;
    const auto page =
        node_.ask({"GET", fmt::format("{}?limit=1000&after={}{}", path_, asked.value, filter)});
    if (!page)
      return page.error();
    if (!turn_)
      note_first((*page)["first"]);
    for (const auto& entry : (*page)["entries"].elements())
      if (auto given = give(page->share(entry)); !given)
        return given;
    const auto next = seq_in((*page)["next"]);
    last_ = std::max(last_, next ? next : seq_in((*page)["last"]));
    if (next <= asked)
      return {};
  }
}

Result<void> JournalReader::follow() {
  for (unsigned failures = 0;;) {
    Result<void> given;
    const auto take = [&](const Json& event) {
      failures = 0;
      if (event["seq"].present())
        given = give(event);
      else
        note_first(event["first"]);
      return given;
    };
    auto ended = node_.follow({"GET", fmt::format("{}?after={}", path_, last_.value)}, take);
    if (!given || (!ended && !may_pass(ended.error())))
      return ended;
    if (++failures == 1)
      fmt::print(stderr, "roomhost: {}; trying again\n",
                 ended ? "the stream ended" : printable(ended.error().detail));
    std::this_thread::sleep_for(pauses_between_streams.after(failures));
  }
}

Result<void> JournalReader::give(const Json& json) {
  const auto entry = journal_entry_in(json);
  last_ = std::max(last_, entry.seq);
  return !turn_ || entry.turn == turn_ ? take_(entry) : Result<void>{};
}

void JournalReader::note_first(JsonView first) const {
  if (const auto kept = seq_in(first); kept.value > last_.value + 1)
    fmt::print(stderr, "roomhost: the entries before {} are no longer kept\n", kept.value);
}

} // namespace roomhost

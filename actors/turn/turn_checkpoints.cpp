#include <roomhost/actors/turn/turn_checkpoints.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

constexpr std::size_t most_named_files = 100;

NewEntry files_changed(const TurnFiles& changed, std::size_t most_bytes) {
  JsonArray files;
  std::size_t bytes = 0;
  auto more = changed.more;
  for (const auto& change : changed.files) {
    const auto file = to_json(change).json();
    if (bytes += file.text().size(); bytes > most_bytes)
      ++more;
    else
      files.add(file);
  }
  JsonObject out;
  out.add("files", files).add("more", more > 0 ? std::optional{more} : std::nullopt);
  return {EntryType::files_changed, out.json()};
}

NewEntry not_recorded(std::vector<std::string> paths, const Limits& limits) {
  if (const auto all = paths.size(); all > most_named_files) {
    paths.resize(most_named_files);
    paths.push_back(fmt::format("and {} more", all - most_named_files));
  }
  const auto why =
      over_limit(Errc::limit_exceeded, "too large or unreadable, and so in no checkpoint", limits,
                 &Limits::checkpoint_file_bytes);
  return entry::notice("not_recorded", why.detail + ": " + printable(join(paths, ", ")));
}

} // namespace

bool TurnCheckpoints::enabled() const {
  return turn_.settings && turn_.settings->checkpoints &&
         turn_.setup.world->checkpoints() != nullptr;
}

void TurnCheckpoints::record_start(std::string workspace, std::function<void()> then) {
  workspace_ = std::move(workspace);
  if (!enabled())
    return then();
  auto context = begin("start", std::move(then));
  turn_.setup.world->checkpoints()->record_start(
      std::move(context), turn_.progress.begun,
      [tell = turn_.actor.mailer<msg::Recorded>(recording_)](const Result<void>& recorded) {
        tell(recorded ? Result<TurnFiles>{} : recorded.error());
      });
}

void TurnCheckpoints::record_end(std::function<void()> then) {
  give_up();
  if (!enabled() || !turn_.progress.begun)
    return then();
  auto context = begin("end", std::move(then));
  turn_.setup.world->checkpoints()->record_end(std::move(context),
                                               turn_.actor.mailer<msg::Recorded>(recording_));
}

CheckpointContext TurnCheckpoints::begin(const char* moment, std::function<void()> then) {
  ++recording_;
  moment_ = moment;
  then_ = std::move(then);
  stop_ = {};
  limit_by(hurried_ ? &Limits::close_timeout : &Limits::checkpoint_timeout);
  return {turn_.setup.room_id, {workspace_, turn_.settings}, turn_.setup.turn, stop_.get_token()};
}

void TurnCheckpoints::hurry() {
  if (!std::exchange(hurried_, true) && then_)
    limit_by(&Limits::close_timeout);
}

void TurnCheckpoints::limit_by(Millis Limits::*limit) {
  deadline_.start(turn_.limits().*limit, [this, limit] {
    conclude(over_limit(Errc::timed_out, "it took too long", turn_.limits(), limit));
  });
}

void TurnCheckpoints::give_up() {
  then_ = nullptr;
  stop_.request_stop();
  deadline_.stop();
}

void TurnCheckpoints::on(msg::Recorded& recorded) {
  if (then_ && recorded.recording == recording_)
    conclude(recorded.result);
}

void TurnCheckpoints::conclude(const Result<TurnFiles>& result) {
  const auto then = then_;
  give_up();
  if (result)
    note(*result);
  else
    turn_.report(event::Warning{
        {result.error().code, fmt::format("the checkpoint at the {} of turn {} failed: {}", moment_,
                                          turn_.setup.turn.value, result.error().detail)}});
  then();
}

void TurnCheckpoints::note(const TurnFiles& changed) {
  if (!changed.left_out.empty())
    turn_.record(not_recorded(changed.left_out, turn_.limits()));
  if (!changed.files.empty())
    turn_.record(files_changed(changed, turn_.limits().journal_value_bytes));
}

} // namespace roomhost

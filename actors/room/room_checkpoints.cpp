#include <roomhost/actors/room/room_checkpoints.hpp>

#include <roomhost/agents/kinds.hpp>
#include <roomhost/config/spec_check.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

Result<void> check_fork(const RoomSettings& settings, const ForkRequest& request) {
  if (const auto checked = check_id_and_workspace(request.id, request.workspace.native()); !checked)
    return Error{Errc::invalid_request, checked.error().detail};
  if (settings.agent && kind_of(*settings.agent).conversation.relocate == nullptr)
    return Error{
        Errc::unsupported,
        fmt::format(R"(an agent of kind "{}" cannot be forked: a copy of its conversation )"
                    "could go on working in the parent's workspace",
                    kind_of(*settings.agent).name)};
  return {};
}

} // namespace

RoomCheckpoints::~RoomCheckpoints() {
  stop_rewind_.request_stop();
  for (auto& [id, job] : jobs_)
    job.stop.request_stop();
}

Result<void> RoomCheckpoints::check_enabled() const {
  if (store_ == nullptr)
    return Error{Errc::unsupported, "this host keeps no checkpoints"};
  if (!room_.settings().checkpoints)
    return Error{Errc::unsupported, R"(the room keeps no checkpoints: set "checkpoints": true)"};
  return {};
}

CheckpointContext RoomCheckpoints::context(const std::stop_source& stop) const {
  return {room_.id, room_.record.spec, turns_.open(), stop.get_token()};
}

// -- Jobs -----------------------------------------------------------------------------------------

/// `begin` gets the job's context, and a handler that answers it, which only the actor may call.
template <class T, class Begin>
void RoomCheckpoints::add_job(Ticket ticket, Promise<T> done, Begin begin) {
  auto& job = jobs_[++last_job_];
  job.client.emplace(room_.actor, done.asker(), ticket);
  const auto promise = std::make_shared<Promise<T>>(std::move(done));
  job.fail = [promise](const Error& error) { promise->answer(error); };
  job.begin = [this, begin, promise = promise.get()](JobId id) {
    begin(context(jobs_.at(id).stop), Handler<T>{[this, id, promise](Result<T> result) {
            if (!result)
              return fail_job(id, result.error());
            promise->answer(std::move(result));
            jobs_.erase(id);
          }});
  };
}

void RoomCheckpoints::fail_job(JobId id, const Error& error) {
  const auto job = jobs_.extract(id);
  if (job.mapped().fail)
    job.mapped().fail(job.mapped().refusal.value_or(error));
}

void RoomCheckpoints::hold(const msg::HoldWorkspace& request, Promise<WorkspaceHold> done) {
  add_job(request.ticket, std::move(done),
          [this](const CheckpointContext& context, const auto& answer) {
            ++holds_;
            const auto release = then<void>([this](const Result<void>&) { --holds_; });
            answer(WorkspaceHold{context.spec, {this, [release](const void*) { release({}); }}});
          });
}

void RoomCheckpoints::diff(const msg::ReadDiff& request, Promise<Diff> done) {
  if (const auto enabled = check_enabled(); !enabled)
    return done.answer(enabled.error());
  add_job(request.ticket, std::move(done),
          [this, asked = request.request](const CheckpointContext& context, const auto& answer) {
            store_->diff(context, asked, then<Diff>([this, answer, asked](Result<Diff> diff) {
                           answer(std::move(diff));
                           if (!asked.to)
                             compact();
                         }));
          });
}

void RoomCheckpoints::fork(const msg::Fork& request, Promise<Forked> done) {
  auto allowed = check_enabled();
  if (allowed)
    allowed = check_fork(room_.settings(), request.request);
  if (!allowed)
    return done.answer(allowed.error());
  add_job(request.ticket, std::move(done),
          [this, asked = request.request](const CheckpointContext& context, const auto& answer) {
            const RoomSpec spec{asked.workspace, context.spec.settings};
            store_->fork(
                context, asked,
                then<TurnId>([this, answer, spec, child = asked.id](const Result<TurnId>& turn) {
                  if (!turn)
                    return answer(turn.error());
                  notices_.store({EntryType::forked, forked_members(room_.id, child, *turn)},
                                 [answer, forked = Forked{*turn, spec}](const Result<void>&) {
                                   answer(forked);
                                 });
                }));
          });
}

/// It does not wait for a rewind, since the store keeps the order.
void RoomCheckpoints::compact() {
  if (!room_.record.spec.settings || !check_enabled())
    return;
  const auto id = ++last_job_;
  store_->compact(context(jobs_[id].stop), then<void>([this, id](const Result<void>& compacted) {
                    jobs_.erase(id);
                    if (!compacted && compacted.error().code == Errc::storage_failed)
                      room_.report(event::Warning{
                          {Errc::storage_failed,
                           "the checkpoints were not compacted: " + compacted.error().detail}});
                  }));
}

void RoomCheckpoints::fail_waiting(const Error& error) {
  for (auto next = jobs_.begin(); next != jobs_.end();)
    if (const auto& [id, job] = *next++; job.begin)
      fail_job(id, error);
}

void RoomCheckpoints::refuse_all(const Error& error) {
  fail_waiting(error);
  for (auto& [id, job] : jobs_) {
    job.refusal = error;
    job.stop.request_stop();
  }
  refuse_rewind(error);
  stop_rewind_.request_stop();
}

void RoomCheckpoints::leave(const Departure& departure) {
  for (auto& [id, job] : jobs_)
    if (job.client && departure.of(*job.client))
      job.stop.request_stop();
}

// -- Settling -------------------------------------------------------------------------------------

bool RoomCheckpoints::working() const {
  return phase_ == Phase::finding ||
         std::ranges::any_of(jobs_, [](const auto& each) { return !each.second.begin; });
}

void RoomCheckpoints::settle(bool wanted, bool leaving) {
  if (leaving)
    return;
  const bool any_waits =
      std::ranges::any_of(jobs_, [](const auto& each) { return each.second.begin != nullptr; });
  if (wanted || any_waits || rewind_)
    check();
  if (phase_ != Phase::clear)
    return;
  if (rewind_)
    return take_step([this] { find(); });
  for (auto next = jobs_.begin(); next != jobs_.end();)
    if (auto& job = *next++; job.second.begin)
      take_step([&] { std::exchange(job.second.begin, nullptr)(job.first); });
}

void RoomCheckpoints::take_step(const std::function<void()>& step) {
  in_step_ = true;
  step();
  in_step_ = false;
}

void RoomCheckpoints::forget() {
  if (store_ != nullptr && phase_ == Phase::clear)
    phase_ = Phase::unknown;
}

} // namespace roomhost

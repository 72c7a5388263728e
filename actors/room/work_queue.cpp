#include <roomhost/actors/room/work_queue.hpp>

#include <roomhost/messages/overloaded.hpp>

namespace roomhost {

void WorkQueue::add(Work work) {
  if (const auto* call = std::get_if<msg::Call>(&work.what))
    load_ += *call;
  work_.push_back(std::move(work));
}

std::list<Work> WorkQueue::take() {
  load_ = {};
  return std::exchange(work_, {});
}

const TraceContext& WorkQueue::first_trace() const {
  return std::visit(
      Overloaded{
          [](const msg::Call& call) -> const TraceContext& { return call.trace; },
          [](const auto& pending) -> const TraceContext& { return pending.request.trace; },
      },
      work_.front().what);
}

void WorkQueue::leave(const Departure& departure) {
  for (auto& work : take()) {
    if (!departure.of(work.client))
      add(std::move(work));
    else if (!std::holds_alternative<msg::Call>(work.what))
      refuse(work, {Errc::cancelled, "the request was cancelled"});
  }
}

void WorkQueue::expire(const Expiry& expiry) {
  for (auto& work : take()) {
    if (const auto error = expiry(work.came, false))
      refuse(work, *error);
    else
      add(std::move(work));
  }
}

void WorkQueue::refuse(Work& work, const Error& error) const {
  std::visit(Overloaded{
                 [&](msg::Call& call) { room_.refuse(call, error); },
                 [&](auto& pending) { pending.promise.answer(error); },
             },
             work.what);
}

} // namespace roomhost

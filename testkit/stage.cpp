#include <roomhost/testkit/stage.hpp>

#include <roomhost/actors/runtime/response_handlers.hpp>
#include <roomhost/actors/runtime/spawn.hpp>
#include <roomhost/messages/text.hpp>

#include <boost/core/demangle.hpp>
#include <fmt/core.h>

namespace roomhost::testkit {

std::string short_name(const std::type_info& type) {
  auto name = boost::core::demangle(type.name());
  for (const auto* space : {"roomhost::msg::", "roomhost::step::", "roomhost::", "caf::"})
    replace_all(name, space, "");
  return name;
}

std::string_view Flow::from() const {
  const auto* actor = mail_ != nullptr && mail_->sender
                          ? dynamic_cast<const caf::local_actor*>(mail_->sender->get())
                          : nullptr;
  return actor == nullptr || as<caf::error>() != nullptr ? "world" : actor->name();
}

caf::actor_id Flow::sender() const {
  return mail_ != nullptr && mail_->sender ? mail_->sender->id() : 0;
}

std::string Flow::describe() const {
  const auto self = fmt::format("{}#{}", to(), receiver());
  if (mail_ == nullptr)
    return self + " starts";
  if (const auto* error = as<caf::error>(); error != nullptr && *error == caf::sec::request_timeout)
    return self + ": a timer fires";
  if (const auto* down = as<caf::down_msg>())
    return fmt::format("{}: #{} has ended", self, down->source.id());
  const auto* type = mail_->content().empty() ? nullptr : mail_->content().type(0).second;
  return fmt::format("{}{} -> {}: {}", from(), sender() != 0 ? fmt::format("#{}", sender()) : "",
                     self, type != nullptr ? short_name(*type) : to_string(mail_->content()));
}

Stage::Config::Config() {
  set("scheduler.policy", caf::atom("testing"));
}

Stage::Stage(bool traced)
    : scheduler_{static_cast<caf::scheduler::test_coordinator&>(system_.scheduler())},
      start_{now()}, traced_{traced} {
  unit_.emplace(&system_);
  system_.await_actors_before_shutdown(false);
}

Stage::~Stage() {
  on_deliver = nullptr;
  traced_ = false;
  // CAF fires timers until none is left, which a retry would never allow.
  do {
    while (ready() > 0)
      step(0);
    scheduler_.clock().cancel_all();
  } while (ready() > 0);
}

caf::scheduled_actor& Stage::actor_at(std::size_t actor) const {
  return static_cast<caf::scheduled_actor&>(*scheduler_.jobs.at(actor));
}

Flow Stage::peek(std::size_t actor) const {
  auto& receiver = actor_at(actor);
  // CAF would drop a stopped timer's message and take the next one in the same step, unseen.
  auto* mail = receiver.peek_at_next_mailbox_element();
  while (mail != nullptr && mail->mid.is_response() &&
         ResponseHandlers::of(receiver).count(mail->mid) == 0) {
    receiver.get_normal_queue().take_front();
    mail = receiver.peek_at_next_mailbox_element();
  }
  return {receiver, mail};
}

void Stage::step(std::size_t actor) {
  const auto flow = peek(actor);
  if (traced_ &&
      (flow.has_message() || !actor_at(actor).getf(caf::abstract_actor::is_initialized_flag)))
    note(flow.describe());
  if (on_deliver)
    on_deliver(flow);
  auto* job = scheduler_.jobs[actor];
  scheduler_.jobs.erase(scheduler_.jobs.begin() + static_cast<std::ptrdiff_t>(actor));
  running_ = flow.receiver();
  seen_.try_emplace(running_, static_cast<caf::scheduled_actor*>(job)->address());
  const bool more = job->resume(&*unit_, 1) == caf::resumable::resume_later;
  running_ = 0;
  if (more)
    scheduler_.jobs.push_back(job);
  else
    intrusive_ptr_release(job);
}

void Stage::kill(std::size_t actor) {
  caf::anon_send_exit(caf::actor_cast<caf::actor>(actor_at(actor).ctrl()), caf::exit_reason::kill);
}

bool Stage::crash(caf::actor_id actor) {
  const auto found = seen_.find(actor);
  const auto alive = found == seen_.end() ? nullptr : caf::actor_cast<caf::actor>(found->second);
  if (!alive || alive->getf(caf::abstract_actor::is_cleaned_up_flag))
    return false;
  caf::anon_send(alive, msg::Throw{});
  return true;
}

caf::actor_id Stage::newest(std::string_view kind) const {
  for (auto each = seen_.rbegin(); each != seen_.rend(); ++each)
    if (const auto actor = caf::actor_cast<caf::actor>(each->second);
        actor && !actor->getf(caf::abstract_actor::is_cleaned_up_flag) &&
        caf::actor_cast<caf::local_actor*>(actor)->name() == kind)
      return each->first;
  return 0;
}

void Stage::drain(caf::actor_id actor) {
  for (std::size_t i = 0; i < ready();) {
    if (actor_at(i).id() == actor)
      step(i);
    else
      ++i;
  }
}

std::optional<std::size_t> Stage::bring_forward(const std::function<bool(const Flow&)>& wanted) {
  for (std::size_t i = 0; i < ready(); ++i) {
    auto& actor = actor_at(i);
    if (actor.peek_at_next_mailbox_element() == nullptr)
      continue;
    actor.mailbox().fetch_more();
    auto& queue = actor.get_normal_queue();
    std::vector<caf::mailbox_element_ptr> mail;
    while (!queue.empty())
      mail.push_back(queue.take_front());
    const auto found = std::find_if(mail.begin(), mail.end(), [&](const auto& each) {
      return wanted({actor, each.get()});
    });
    if (found != mail.end())
      std::rotate(mail.begin(), found, found + 1);
    for (auto& each : mail)
      queue.push_back(each.release());
    if (found != mail.end())
      return i;
  }
  return std::nullopt;
}

std::optional<Time> Stage::next_timer() const {
  const auto& timers = scheduler_.clock().schedule();
  return timers.empty() ? std::nullopt : std::optional{timers.begin()->first};
}

void Stage::advance_to(Time time) {
  scheduler_.advance_time(std::max(time, now()) - now());
}

void Stage::note(std::string_view line) {
  if (traced_)
    trace_ += fmt::format("{:>10.3f}s  {}\n", std::chrono::duration<double>(now() - start_).count(),
                          line);
}

} // namespace roomhost::testkit

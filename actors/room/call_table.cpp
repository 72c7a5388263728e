#include <roomhost/actors/room/call_table.hpp>

#include <roomhost/actors/call.hpp>
#include <roomhost/messages/browser.hpp>
#include <roomhost/messages/text.hpp>

namespace roomhost {
namespace {

CallOutcome outcome_of(const Result<Json>& result) {
  if (result)
    return (*result)["isError"].is_true() ? CallOutcome::error : CallOutcome::ok;
  return result.error().code == Errc::timed_out ? CallOutcome::timed_out : CallOutcome::failed;
}

} // namespace

CallTable::~CallTable() {
  fence();
}

Result<void> CallTable::has_room(const msg::Call& call, Load waiting) const {
  const auto& limits = room_.settings().limits;
  const auto arguments = call.arguments.text();
  if (call.arguments.present() && !call.arguments.is_object())
    return Error{Errc::invalid_request, "a tool's arguments must be a JSON object"};
  if (arguments.size() > limits.pending_bytes)
    return over_limit(Errc::limit_exceeded, "the arguments are too large", limits,
                      &Limits::pending_bytes);
  // Whoever parsed them has checked the default depth.
  if (limits.json_depth < Json::default_depth && !arguments.empty())
    if (const auto checked = Json::parse(std::string{arguments}, limits.json_depth); !checked)
      return checked.error();
  if (pending_.size() - browser_calls_ + unwritten_.size() + waiting.calls >= limits.pending_calls)
    return over_limit(Errc::at_capacity, "the room has too many pending calls", limits,
                      &Limits::pending_calls);
  if (argument_bytes_ + waiting.argument_bytes + arguments.size() > limits.pending_bytes)
    return over_limit(Errc::at_capacity, "the room's pending calls have too many bytes", limits,
                      &Limits::pending_bytes);
  return {};
}

void CallTable::start(RoomGeneration& generation, Client client, msg::Call&& call) {
  const auto& catalog = *generation.roster()->catalog();
  const auto* found = catalog.by_endpoint_name(call.tool);
  if (found == nullptr)
    found = catalog.by_agent_name(call.tool);
  start_found(generation, found, {.client = std::move(client)}, std::move(call));
}

void CallTable::start_for_agent(RoomGeneration& generation, msg::AgentCall&& asked, TurnId turn) {
  auto& call = asked.call;
  const auto* catalog = generation.roster()->catalog();
  const auto* found = catalog != nullptr ? catalog->by_agent_name(call.tool) : nullptr;
  Entry entry{.client = {room_.actor, call}, .from_agent = true, .turn = turn};
  start_found(generation, found, std::move(entry), std::move(call), asked.id);
}

void CallTable::start_found(RoomGeneration& generation, const Catalog::Entry* found, Entry&& entry,
                            msg::Call&& call, std::string_view journal_id) {
  if (found == nullptr) {
    generation.tell_connections(msg::Revive{}); // It may belong to a server that has never come up.
    return room_.refuse(call,
                        {Errc::unknown_tool, "the room has no tool named " + in_quotes(call.tool)});
  }
  entry.server = found->server;
  entry.tool = entry.from_agent ? found->tool->agent_name : found->tool->name;
  call.tool = found->tool->tool;
  launch(generation, std::move(entry), std::move(call), journal_id);
}

void CallTable::start_at(RoomGeneration& generation, std::size_t server, Client client,
                         msg::Call&& call) {
  Entry entry{
      .client = std::move(client), .tool = std::string{name_of(call.method)}, .server = server};
  launch(generation, std::move(entry), std::move(call));
}

void CallTable::answer_now(Client client, msg::Call& call, Result<Json> result) {
  answer(++room_.record.call, {.client = std::move(client), .caller = std::move(call.caller)},
         std::move(result));
}

std::optional<std::size_t> CallTable::server_of(CallId call) const {
  const auto found = pending_.find(call);
  return found == pending_.end() ? std::nullopt : std::optional{found->second.server};
}

void CallTable::start_in_browser(RoomGeneration& generation, Client client, std::string_view url,
                                 std::optional<Promise<void>> done) {
  const auto& settings = *generation.settings();
  const auto platform = settings.platform.value_or(PlatformSpec{});
  Entry entry{.client = std::move(client),
              .browser = true,
              .opened = std::move(done),
              .tool = platform.browser_tool};
  auto arguments = browser_arguments(platform, url);
  if (!arguments)
    return end_browsing(entry, arguments.error());
  const auto server = generation.roster()->platform_with(platform.browser_tool);
  if (!server)
    return end_browsing(entry, Error{Errc::unknown_tool,
                                     "the platform has no browser tool (platform.browserTool)"});
  if (browser_calls_ >= settings.limits.browser_calls)
    return end_browsing(entry, over_limit(Errc::at_capacity, "too many URLs are being opened",
                                          settings.limits, &Limits::browser_calls));
  ++browser_calls_;
  entry.server = *server;
  launch(generation, std::move(entry),
         {.tool = platform.browser_tool, .arguments = std::move(*arguments)});
}

void CallTable::end_browsing(Entry& entry, Result<void> outcome) const {
  if (entry.opened)
    entry.opened->answer(std::move(outcome));
  else if (!outcome)
    room_.report(event::Warning{
        {outcome.error().code, "a sign-in page was not opened: " + outcome.error().detail}});
}

OpenSpan CallTable::begin_span(CallId id, const msg::Call& call, const ServerSpec& server,
                               std::string_view journal_id) const {
  const auto place = room_.span_under(call.trace);
  const auto method = name_of(call.method);
  if (call.method != Method::call_tool)
    return spans::begin_sent(place, {method, call.arguments["name"].string()}, &server);
  const auto request = std::to_string(msg::first_request_of(id).value);
  return spans::begin_sent(place, {method, call.tool, call.arguments, request, journal_id},
                           &server);
}

/// `call` is in the server's own names.
void CallTable::launch(RoomGeneration& generation, Entry&& entry, msg::Call&& call,
                       std::string_view journal_id) {
  const auto& limits = generation.settings()->limits;
  const auto& server = generation.roster()->servers()[entry.server];
  CallDeadline deadline{limits.call_timeout, "limits.callTimeoutMs"};
  if (entry.browser)
    deadline = {limits.browser_timeout, "limits.browserTimeoutMs"};
  else if (const auto own = server.entry.spec.call_timeout)
    deadline = {*own, "the server's callTimeoutMs"};

  const auto id = ++room_.record.call;
  entry.caller = std::move(call.caller);
  entry.argument_bytes = entry.browser ? 0 : call.arguments.text().size();
  entry.started = room_.actor.now();
  // A sign-in's URL is a secret, and nobody's trace has asked for the browser.
  if (room_.tracer != nullptr && !entry.browser)
    entry.span = begin_span(id, call, server.entry.spec, journal_id);
  entry.actor = spawn_call(room_.actor.system(), {room_.actor.handle<msg::Supervisor>(),
                                                  server.connection,
                                                  {id,
                                                   {},
                                                   std::move(call.tool),
                                                   std::move(call.arguments),
                                                   call.wants_progress,
                                                   call.method,
                                                   std::move(call.context),
                                                   entry.span.context_to_send()},
                                                  deadline});
  room_.actor.monitor(entry.actor.address());
  actors_.emplace(entry.actor.id(), id);
  argument_bytes_ += entry.argument_bytes;
  room_.report(event::CallStarted{id, entry.tool}, entry.turn);
  pending_.emplace(id, std::move(entry));
}

void CallTable::leave(const Departure& departure) {
  for (auto next = pending_.begin(); next != pending_.end();) {
    const auto call = next++;
    if (!departure.of(call->second.client))
      continue;
    auto entry = remove(call->first, CallOutcome::cancelled);
    entry.span.end(name_of(Errc::cancelled));
    room_.actor.tell(entry.actor, msg::AbortCall{});
    if (entry.browser)
      end_browsing(entry, Error{Errc::cancelled, "the request was cancelled"});
  }
}

void CallTable::fence() {
  while (!pending_.empty()) {
    const auto id = pending_.begin()->first;
    auto entry = remove(id, CallOutcome::retired);
    entry.span.end(name_of(Errc::generation_retired));
    room_.actor.tell(entry.actor, msg::AbortCall{});
    if (!entry.from_agent)
      answer(id, std::move(entry),
             Error{Errc::generation_retired,
                   "the room was retired while the call was pending; the call may have run"});
  }
}

void CallTable::on(msg::ReportProgress& report) {
  if (const auto call = pending_.find(report.call); call != pending_.end())
    room_.actor.tell(call->second.caller,
                     msg::CallProgressed{call->second.client.ticket(), std::move(report.progress)});
}

void CallTable::on(msg::ReportAside& report) {
  if (const auto call = pending_.find(report.call); call != pending_.end())
    room_.actor.tell(call->second.caller,
                     msg::CallAside{call->second.client.ticket(), std::move(report.aside)});
}

void CallTable::on(msg::CallFinished& finished) {
  if (!pending_.contains(finished.call))
    return;
  auto& result = finished.result;
  auto entry = remove(finished.call, outcome_of(result),
                      result ? std::nullopt : std::optional{result.error()});
  if (entry.span)
    spans::end_sent(entry.span, result);
  answer(finished.call, std::move(entry), std::move(result));
}

void CallTable::on(msg::AnswerWritten& written) {
  if (const auto result = unwritten_.extract(written.call))
    unwritten_bytes_ -= result.mapped();
}

void CallTable::forget_actor(const caf::actor_addr& actor) {
  if (actor && actors_.erase(actor.id()) > 0)
    room_.actor.demonitor(actor);
}

bool CallTable::on_down(const caf::actor_addr& actor) {
  const auto call = actors_.extract(actor.id());
  if (call && pending_.contains(call.mapped())) {
    msg::CallFinished crashed{call.mapped(), Error{Errc::internal, "the call's actor has crashed"}};
    on(crashed);
  }
  return !call.empty();
}

CallTable::Entry CallTable::remove(CallId id, CallOutcome outcome, std::optional<Error> error) {
  auto entry = std::move(pending_.extract(id).mapped());
  argument_bytes_ -= entry.argument_bytes;
  browser_calls_ -= entry.browser ? 1 : 0;
  const auto took = room_.actor.now() - entry.started;
  room_.report(event::CallEnded{id, std::move(entry.tool), outcome,
                                std::chrono::duration_cast<std::chrono::microseconds>(took),
                                std::move(error)},
               entry.turn);
  return entry;
}

void CallTable::answer(CallId id, Entry&& entry, Result<Json> result) {
  if (entry.browser)
    return end_browsing(entry, browser_outcome(result));
  const auto ticket = entry.client.ticket();
  if (!result)
    return room_.actor.tell(entry.caller, msg::CallAnswered{ticket, std::move(result.error())});
  unwritten_bytes_ += unwritten_[id] = result->text().size();
  Receipt receipt{
      this, [written = room_.actor.mailer<msg::AnswerWritten>(id)](const void*) { written(); }};
  room_.actor.tell(entry.caller,
                   msg::CallAnswered{ticket, ToolResult{std::move(*result), std::move(receipt)}});
}

} // namespace roomhost

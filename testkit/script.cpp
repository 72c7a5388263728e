#include <roomhost/testkit/script.hpp>

#include <roomhost/config/spec_check.hpp>
#include <roomhost/messages/text.hpp>

namespace roomhost::testkit {

void Script::put(const RoomId& room, RoomSettings settings, std::string workspace) {
  RoomSpec spec{workspace.empty() ? "/work/" + room.value : std::move(workspace),
                std::make_shared<const RoomSettings>(std::move(settings))};
  if (const auto checked = check_spec(room, spec); !checked)
    throw Failure{checked.error().message()};
  send(msg::Put{room, std::move(spec)});
}

void Script::expect_nothing_more() {
  for (std::size_t actor = 0; actor < stage().ready(); ++actor)
    if (stage().peek(actor).has_message())
      fail_expectation("expected nothing more, but next is " + stage().peek(actor).describe());
  if (const auto action = next_action())
    fail_expectation("expected nothing more, but next is " + actions().waiting()[*action].name);
}

void Script::run() {
  while (take_one_step())
    continue;
}

void Script::advance(caf::timespan duration) {
  const auto end = stage().now() + duration;
  for (run(); stage().next_timer().value_or(Time::max()) <= end; run())
    stage().advance_to(*stage().next_timer());
  stage().advance_to(end);
}

std::size_t Script::asked(std::string_view glob) {
  run();
  return actions().count(glob);
}

bool Script::take_one_step() {
  if (const auto actor = next_actor())
    stage().step(*actor);
  else if (const auto action = next_action())
    actions().release(*action);
  else if (stage().next_timer().value_or(Time::max()) <= stage().now())
    stage().advance_to(stage().now());
  else
    return false;
  return true;
}

std::optional<std::size_t> Script::next_actor() {
  for (std::size_t actor = 0; actor < stage().ready(); ++actor)
    if (std::find(paused_.begin(), paused_.end(), stage().peek(actor).to()) == paused_.end())
      return actor;
  return std::nullopt;
}

std::optional<std::size_t> Script::next_action() {
  const auto& waiting = actions().waiting();
  for (std::size_t action = 0; action < waiting.size(); ++action)
    if (std::none_of(held_.begin(), held_.end(),
                     [&](const auto& glob) { return glob_matches(glob, waiting[action].name); }))
      return action;
  return std::nullopt;
}

std::optional<std::size_t> Script::run_until(const Matcher& wanted) {
  do {
    for (std::size_t actor = 0; actor < stage().ready(); ++actor)
      if (wanted(stage().peek(actor)))
        return actor;
  } while (take_one_step());
  return std::nullopt;
}

std::size_t Script::run_to(const Matcher& wanted, const std::type_info& type) {
  const auto actor = run_until(wanted);
  if (!actor)
    fail_expectation("expected " + short_name(type) + ", but nothing more happens");
  return *actor;
}

std::size_t Script::await_action(std::string_view glob) {
  while (!actions().find(glob))
    if (!take_one_step())
      fail_expectation("the world was never asked to do " + in_quotes(glob));
  return *actions().find(glob);
}

void Script::fail_expectation(const std::string& what) {
  throw Failure{what + "\n\nWhat did flow:\n" + stage().trace()};
}

} // namespace roomhost::testkit

#include <roomhost/node/commands/commands.hpp>

#include <roomhost/agents/kinds.hpp>
#include <roomhost/config/provider.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/node/commands/questioner.hpp>
#include <roomhost/node/commands/turn_view.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

constexpr std::size_t most_prompt_bytes = 16 * mib;

/// Whoever names a model on the command line expects its usual variable to be read.
void pass_provider_key(AgentSpec& agent, const Environment& environment) {
  const auto names = kind_of(agent).key_names(agent.model);
  const auto configured = [&](const std::string& name) {
    return agent.provider_env.contains(name) || agent.env.contains(name);
  };
  if (agent.provider || !agent.base_url.empty() || !agent.api_key.empty() ||
      std::any_of(names.begin(), names.end(), configured))
    return;
  for (const auto& name : names)
    if (const auto key = environment.find(name); key != environment.end())
      agent.provider_env.insert(*key);
}

Result<RoomConfig> load_agent_room(const RunOptions& options) {
  auto setup = load_room(options.room);
  if (!setup)
    return setup;
  auto agent = setup->settings.agent.value_or(AgentSpec{});
  agent.resume = options.resume;
  if (!options.model.empty()) {
    agent.model = options.model;
    config::drop_provider_name(agent);
    // It names another provider than the config's.
    if (agent.provider && agent.provider->url.empty() && agent.model.find('/') != std::string::npos)
      agent.provider.reset();
    pass_provider_key(agent, setup->environment);
  }
  if (agent.model.empty() && agent.kind != AgentKindId::acp)
    return Error{Errc::invalid_config,
                 fmt::format("no model is chosen: pass --model PROVIDER/MODEL, or set agent.model "
                             "in {}",
                             options.room.config)};
  setup->settings.agent = std::move(agent);
  const auto state = state_folder(options.room.state, setup->environment, "run");
  if (!state)
    return state.error();
  setup->state_dir = *state;
  return setup;
}

Result<Prompt> read_prompt(const std::string& argument) {
  auto text = argument_or_stdin(argument, most_prompt_bytes);
  if (text.size() > most_prompt_bytes)
    return Error{Errc::invalid_request,
                 fmt::format("the prompt is over {} MiB", most_prompt_bytes / mib)};
  if (trim(text).empty())
    return Error{Errc::invalid_request, "the prompt is empty"};
  return Prompt{std::move(text)};
}

Result<void> take_turn(LocalRoom& room, Prompt prompt, bool shows_turn) {
  TurnView view{room.console()};
  Questioner questioner{room};
  const auto on_events = [&](const std::vector<Event>& events, std::function<void()> more) {
    for (const auto& event : events)
      if (const auto* question = std::get_if<Question>(&event.body))
        questioner.ask(*question);
      else if (shows_turn)
        view.show(event);
    room.pace(std::move(more));
  };
  const auto outcome = room.wait<TurnOutcome>([&](auto done) {
    room.host().turn(room.id(), {.prompt = std::move(prompt), .on_events = on_events}, done);
  });
  if (!outcome)
    return outcome.error();
  if (shows_turn)
    view.end(*outcome);
  if (outcome->status == TurnStatus::completed)
    return {};
  return outcome->error.value_or(Error{Errc::cancelled, "the turn was cancelled"});
}

} // namespace

ExitStatus run_command(const RunOptions& options) {
  const auto setup = load_agent_room(options);
  if (!setup)
    return fail_with(setup.error());
  auto prompt = read_prompt(options.prompt);
  if (!prompt)
    return fail_with(prompt.error());
  const LocalRoom::Reporting reporting{.failures = {.of_calls = true}, .events = options.json};
  return with_local_room(setup, reporting, [&](LocalRoom& room) {
    return room.finish(take_turn(room, std::move(*prompt), !options.json));
  });
}

} // namespace roomhost

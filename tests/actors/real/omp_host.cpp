#include "actors/real/omp_host.hpp"

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/text.hpp>

#include <fstream>

namespace roomhost::test {

OmpHost::OmpHost(const Environment& env)
    : RealHost{env}, model_{"examples/demo/scripted-model.mjs",
                            {},
                            {{"SCRIPTED_MODEL_LOG", dir() / "model.jsonl"}}},
      proxy_{"tests/peers/refusing-proxy.mjs", {dir() / "proxied.txt"}} {
  REQUIRE((tests_plain_omp() || exists(source_path("build/data/roomhost/omp/omp"))));
}

OmpHost::~OmpHost() {
  CHECK_THAT(read_file(dir() / "proxied.txt"), Catch::Equals(""));
}

RoomSettings OmpHost::settings(std::vector<ServerSpec> servers) const {
  auto made = settings_with(std::move(servers));
  made.limits.start_timeout = std::chrono::minutes{2};
  made.limits.close_timeout = std::chrono::seconds{30};
  made.agent = AgentSpec{.model = "scripted", .base_url = model_.url() + "/v1"};
  for (const std::string name : {"http_proxy", "https_proxy", "no_proxy"})
    made.agent->env[name] = made.agent->env[to_upper(name)] =
        name == "no_proxy" ? "127.0.0.1" : proxy_.url();
  return made;
}

std::string OmpHost::say(const RoomId& room, std::string prompt) {
  const auto outcome = must(turn(room, std::move(prompt)));
  INFO((outcome.error ? outcome.error->message() : outcome.text));
  REQUIRE(outcome.status == TurnStatus::completed);
  return outcome.text;
}

std::string OmpHost::shell(const RoomId& room, const std::string& command) {
  return say(room, "CALL bash " + JsonObject{}.add("command", command).take());
}

Json OmpHost::last_model_request() const {
  std::ifstream log{dir() / "model.jsonl"};
  std::string last;
  // OMP asks for summaries in the background, so one may be last, or still being written.
  for (std::string line; std::getline(log, line) && !log.eof();)
    if (line.find("<conversation>") == std::string::npos)
      last = line;
  return must(Json::parse(std::move(last)));
}

std::vector<std::filesystem::path> OmpHost::state_files(const RoomId& room) const {
  const auto folder = dir() / "state/rooms" / room.value;
  if (!exists(folder))
    return {};
  return {std::filesystem::recursive_directory_iterator{folder}, {}};
}

std::vector<std::string> OmpHost::tools_in_activity() const {
  std::vector<std::string> names;
  for (const auto& activity : seen<Activity>())
    if (activity.kind == ActivityKind::tool)
      names.push_back(activity.tool);
  return names;
}

} // namespace roomhost::test

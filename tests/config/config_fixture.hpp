#pragma once

#include <roomhost/config/file/config_file.hpp>
#include <roomhost/messages/text.hpp>

#include <support/files.hpp>

#include <catch2/catch.hpp>

namespace roomhost::test {

using Catch::Contains;
using Strings = std::vector<std::string>;

inline const std::string token = "s3cret-t0ken";
inline const std::string workspace_text{workspace_marker};

/// Loads configs from a folder of its own. No error or warning may hold `token`.
struct ConfigFixture {
  TempDir dir;
  Environment environment{{"TOKEN", token}, {"HOME", "/home/user"}};
  std::string name = "roomhost.json";
  std::filesystem::path workspace;

  Config load(std::string_view text) const {
    const auto config = load_config(dir.write(name, text), environment, workspace);
    INFO((config ? "" : config.error().detail));
    REQUIRE(config);
    CHECK_THAT(join(config->warnings, "\n"), !Contains(token));
    return *config;
  }

  std::string error(std::string_view text) const {
    const auto config = load_config(dir.write(name, text), environment, workspace);
    INFO(text.substr(0, 200));
    REQUIRE_FALSE(config);
    CHECK(config.error().code == Errc::invalid_config);
    CHECK_THAT(config.error().detail, Contains(name + ": ") && !Contains(token));
    return config.error().detail;
  }

  std::string warnings(std::string_view text) const { return join(load(text).warnings, "\n"); }

  /// A file with the one server `s`, which has these members.
  static std::string entry(const std::string& members) {
    return R"({"mcpServers": {"s": {)" + members + "}}}";
  }

  ServerSpec server(const std::string& members) const {
    return load(entry(members)).settings.servers.at(0);
  }

  std::string path(std::string_view relative) const {
    return std::filesystem::weakly_canonical(dir / relative);
  }
};

inline StdioServer stdio(const ServerSpec& server) {
  return std::get<StdioServer>(server.link);
}

inline HttpServer http(const ServerSpec& server) {
  return std::get<HttpServer>(server.link);
}

inline Strings names(const std::vector<ServerSpec>& servers) {
  Strings found;
  for (const auto& server : servers)
    found.push_back(server.name);
  return found;
}

/// Those of `tools` that the server's filter lets through.
inline Strings permitted(const ServerSpec& server, Strings tools) {
  std::erase_if(tools, [&](const std::string& tool) {
    const auto listed = [&](const Strings& globs) {
      return std::any_of(globs.begin(), globs.end(),
                         [&](const std::string& glob) { return glob_matches(glob, tool); });
    };
    return listed(server.tools.deny) || (server.tools.allow && !listed(*server.tools.allow));
  });
  return tools;
}

} // namespace roomhost::test

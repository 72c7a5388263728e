#pragma once

#include <string>

// What the command line said. An empty string is a flag that was not given.

namespace roomhost {

struct RoomOptions {
  std::string config = "roomhost.json";
  std::string workspace;
  std::string state;
};

struct RunOptions {
  RoomOptions room;
  std::string prompt;
  std::string model;
  bool resume = false;
  bool json = false;
};

struct ToolsOptions {
  RoomOptions room;
  bool json = false;
};

struct LoginOptions {
  RoomOptions room;
  std::string server;
};

struct CallOptions {
  RoomOptions room;
  std::string tool;
  std::string arguments = "{}";
  bool json = false;
};

struct InstallOptions {
  std::string agent;
  std::string prefix;
};

struct InitOptions {
  std::string config = "roomhost.json";
  std::string from;
  std::string model;
  std::string agent;
  bool prints_schema = false;
};

} // namespace roomhost

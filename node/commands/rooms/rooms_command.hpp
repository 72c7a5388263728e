#pragma once

#include <roomhost/node/commands/exit_status.hpp>
#include <roomhost/node/commands/rooms/node_client.hpp>

namespace roomhost {

enum class RoomsAction {
  list,
  show,
  put,
  prompt,
  steer,
  log,
  cancel,
  retire,
  token,
  grant,
  erase,
  events,
  usage,
  copy,
  diff,
  rewind,
  fork
};

/// What the command line said. An empty string is a flag that was not given.
struct RoomsOptions {
  NodeAddress node;
  RoomsAction action = RoomsAction::list;
  std::string room;
  /// The spec of `put` or `fork`, or the prompt.
  std::string text;
  std::string workspace;
  std::string after;
  /// Each is `NAME:VALUE`.
  std::vector<std::string> labels;
  std::vector<std::string> scopes;
  std::optional<std::int64_t> expires_in_ms;
  std::string group_by;
  std::string since;
  std::string until;
  /// Zero: not given.
  std::int64_t turn = 0;
  std::int64_t after_seq = 0;
  std::int64_t from_turn = 0;
  /// The turn whose end a diff, a rewind or a fork goes to.
  std::optional<std::int64_t> to_turn;
  std::string undo;
  std::string new_room;
  std::string source;
  std::string destination;
  bool only_names = false;
  bool keeps_files = false;
  bool keeps_conversation = false;
  bool follow = false;
  bool json = false;
  bool spec = false;
  bool drain = false;
  bool only_if_new = false;
  bool keep_secrets = false;
};

ExitStatus rooms_command(const RoomsOptions& options);

} // namespace roomhost

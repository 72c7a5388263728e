#pragma once

#include <roomhost/node/commands/rooms/rooms_command.hpp>

namespace roomhost {

Result<void> print_diff(NodeClient& node, const RoomsOptions& options);
Result<void> ask_rewind(NodeClient& node, const RoomsOptions& options);
/// `spec` is the text of one, or empty.
Result<void> ask_fork(NodeClient& node, const RoomsOptions& options, std::string_view spec);

} // namespace roomhost

#pragma once

#include <roomhost/node/commands/exit_status.hpp>
#include <roomhost/node/commands/options.hpp>

namespace roomhost {

/// Parses the arguments, and runs the command that they name.
ExitStatus run_command_line(int argc, const char* const* argv);

ExitStatus run_command(const RunOptions& options);
ExitStatus tools_command(const ToolsOptions& options);
ExitStatus call_command(const CallOptions& options);
ExitStatus stdio_command(const RoomOptions& options);
ExitStatus login_command(const LoginOptions& options);
ExitStatus check_command(const RoomOptions& options);
ExitStatus install_command(const InstallOptions& options);
ExitStatus init_command(const InitOptions& options);
ExitStatus doctor_command(const RoomOptions& options);

} // namespace roomhost

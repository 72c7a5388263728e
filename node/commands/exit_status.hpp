#pragma once

#include <roomhost/messages/error.hpp>

namespace roomhost {

enum class ExitStatus { done = 0, failed = 1, bad_input = 2 };

ExitStatus exit_status_of(const Error& error);

/// `roomhost: code: detail`, safe on a terminal.
std::string error_line(const Error& error);

/// Writes the error's line to stderr, for a command that has no `Console`.
ExitStatus fail_with(const Error& error);

} // namespace roomhost

#include <roomhost/node/commands/exit_status.hpp>

#include <roomhost/messages/text.hpp>

#include <cstdio>

namespace roomhost {

ExitStatus exit_status_of(const Error& error) {
  const bool bad_input = error.code == Errc::invalid_request || error.code == Errc::invalid_config;
  return bad_input ? ExitStatus::bad_input : ExitStatus::failed;
}

std::string error_line(const Error& error) {
  return "roomhost: " + printable(error.message());
}

ExitStatus fail_with(const Error& error) {
  std::fputs((error_line(error) + '\n').c_str(), stderr);
  return exit_status_of(error);
}

} // namespace roomhost

#include <roomhost/node/commands/rooms/printing.hpp>

#include <roomhost/node/commands/console.hpp>
#include <roomhost/transport/descriptor.hpp>

namespace roomhost {

Result<void> print_result(std::string_view text) {
  const auto shown = ::isatty(STDOUT_FILENO) != 0 ? terminal_text(text) : std::string{text};
  if (std::fwrite(shown.data(), 1, shown.size(), stdout) != shown.size() ||
      std::fflush(stdout) != 0)
    return Error{Errc::unavailable, "cannot write to stdout: " + system_message(errno)};
  return {};
}

Result<void> print_json_line(const Result<Json>& answer) {
  return answer ? print_result(std::string{answer->text()} + '\n') : answer.error();
}

} // namespace roomhost

#include <roomhost/node/commands/console.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/core.h>
#include <unistd.h>

namespace roomhost {
namespace {

/// Past this, nobody is reading stderr, and lines are dropped.
constexpr std::size_t stderr_backlog_bytes = 1 * mib;

std::string_view variable_in(const Environment& environment, const std::string& name) {
  const auto found = environment.find(name);
  return found == environment.end() ? std::string_view{} : found->second;
}

std::string dimmed(std::string_view line, bool dims) {
  return dims ? fmt::format("\x1b[2m{}\x1b[0m", printable(line)) : printable(line);
}

} // namespace

std::string terminal_text(std::string_view text) {
  std::string safe;
  for (std::size_t kept = 0; (kept = text.find_first_of("\n\t")) != text.npos;) {
    safe += printable(text.substr(0, kept));
    safe += text[kept];
    text.remove_prefix(kept + 1);
  }
  return safe + printable(text);
}

Console::Console(boost::asio::io_context& loop, const Environment& environment)
    : out_{loop, STDOUT_FILENO}, err_{loop, STDERR_FILENO} {
  const bool capable = err_.is_terminal() && variable_in(environment, "TERM") != "dumb";
  redraws_ = capable && out_.is_terminal();
  dims_ = capable && variable_in(environment, "NO_COLOR").empty();
}

void Console::print(std::string text, Receipt receipt) {
  if (text.empty())
    return;
  clear_status();
  if (out_.is_terminal())
    end_prompt(false);
  stdout_mid_line_ = text.back() != '\n';
  cursor_mid_line_ = stdout_mid_line_ && out_.is_terminal();
  out_.write(out_.is_terminal() ? terminal_text(text) : std::move(text), std::move(receipt));
}

void Console::end_line() {
  if (stdout_mid_line_)
    print("\n");
}

void Console::log(std::string_view line) {
  if (err_.backlog() > stderr_backlog_bytes)
    return;
  begin_stderr_line();
  err_.write(printable(line) + '\n');
}

void Console::warn(std::string_view line) {
  log(fmt::format("roomhost: warning: {}", line));
}

void Console::progress(std::string_view line) {
  if (!err_.is_terminal())
    return;
  begin_stderr_line();
  err_.write(dimmed(line, dims_) + '\n');
}

void Console::status(std::string_view line) {
  if (!redraws_)
    return;
  begin_stderr_line();
  // With wrapping off it takes one row, however narrow the terminal.
  err_.write(fmt::format("\x1b[?7l{}\x1b[?7h", dimmed(line, dims_)));
  status_shown_ = true;
}

void Console::prompt(std::string_view text) {
  if (!err_.is_terminal())
    return;
  begin_stderr_line();
  err_.write(terminal_text(text));
  prompt_shown_ = true;
}

void Console::end_prompt(bool echoed) {
  if (std::exchange(prompt_shown_, false) && !echoed)
    err_.write("\n");
}

void Console::clear_status() {
  if (std::exchange(status_shown_, false))
    err_.write("\r\x1b[K");
}

void Console::begin_stderr_line() {
  clear_status();
  end_prompt(false);
  if (cursor_mid_line_ && err_.is_terminal())
    print("\n");
}

} // namespace roomhost

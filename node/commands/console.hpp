#pragma once

#include <roomhost/messages/spec.hpp>
#include <roomhost/node/commands/output.hpp>

namespace roomhost {

/// What a command shows: results on stdout, all else on stderr. Whatever reaches a terminal through
/// it has lost its control characters, so text from a model, tool or server cannot drive one.
class Console {
public:
  Console(boost::asio::io_context& loop, const Environment& environment);

  Output& out() { return out_; }
  Output& err() { return err_; }
  /// Whether stderr can take escape sequences, and no other program is printing our stdout there.
  bool redraws() const { return redraws_; }

  /// To stdout: byte for byte, unless that is a terminal.
  void print(std::string text, Receipt receipt = {});
  /// Prints a line break unless the last thing printed ended in one.
  void end_line();

  /// One line on stderr.
  void log(std::string_view line);
  void warn(std::string_view line);

  /// Each is shown only when stderr is a terminal. Progress stays; a status lasts until the next
  /// thing is shown, and needs `redraws`; a prompt leaves the cursor after it, for the user to end
  /// the line.
  void progress(std::string_view line);
  void status(std::string_view line);
  void prompt(std::string_view text);
  void clear_status();
  /// `echoed` says whether the user's own Enter has moved the cursor on.
  void end_prompt(bool echoed);

private:
  void begin_stderr_line();

  Output out_;
  Output err_;
  bool redraws_;
  bool dims_;
  bool status_shown_ = false;
  bool prompt_shown_ = false;
  bool stdout_mid_line_ = false;
  bool cursor_mid_line_ = false;
};

/// `text` with its line breaks and tabs, and spaces for all other control characters.
std::string terminal_text(std::string_view text);

} // namespace roomhost

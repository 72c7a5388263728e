#pragma once

#include <roomhost/config/document.hpp>
#include <roomhost/messages/spec.hpp>

namespace roomhost::config {

struct Variables {
  const Environment& environment;
  /// For `{file:PATH}`.
  std::function<Result<std::string>(std::string_view path)> read_file;
  /// Whether `$NAME` is a variable too, as it is for Gemini CLI.
  bool bare_names = false;
  /// Whether references stay, in a spelling that works in any config file. `read_file` then gives
  /// the path to write, and `${input:id}` becomes `${ID}`.
  bool kept = false;
  /// What `${CLAUDE_PLUGIN_ROOT}` stands for unless the environment sets it.
  std::string plugin_root;
};

struct Expansion {
  /// With `workspace_marker` for `${workspaceFolder}`.
  std::string text;
  /// What variables and files put there, apart from the names of folders.
  std::vector<std::string> secrets;
  /// Whether a `$NAME` was kept as text.
  bool kept_bare_name = false;
};

/// Replaces every client's spelling of a variable, in one pass: a value is never expanded again.
/// Refuses a NUL, and a result over `max_document_bytes`. An error may name a variable, but quotes
/// nothing else.
Result<Expansion> expand_variables(std::string_view text, const Variables& variables);

} // namespace roomhost::config

#include "invariant.hpp"

#include <roomhost/config/variables.hpp>
#include <roomhost/messages/text.hpp>

#include <algorithm>

namespace roomhost::fuzz {
namespace {

/// No input that is tried holds this byte, so whatever has it came from a variable or a file.
constexpr char taint = '\x01';

bool has(std::string_view text, char byte) {
  return text.find(byte) != std::string_view::npos;
}

/// Every variable but `EMPTY`, and every file but `missing`, has that value.
Result<config::Expansion> expand(std::string_view text, const std::string& value, bool bare_names) {
  const Environment environment{{"A", value}, {"TOKEN", value}, {"EMPTY", ""}};
  const auto read_file = [&](std::string_view path) -> Result<std::string> {
    if (path == "missing")
      return Error{Errc::invalid_config, "names a file that is missing"};
    return value;
  };
  return config::expand_variables(text, {environment, read_file, bare_names});
}

void check_expansion(const std::string& input, bool bare_names) {
  const std::string value{taint};
  const auto expanded = expand(input, value, bare_names);
  if (!expanded) {
    invariant(expanded.error().code == Errc::invalid_config, "a failure is the config's");
    invariant(!has(expanded.error().detail, taint), "an error shows no value");
    return;
  }
  invariant(!has(input, '\0'), "a NUL is refused");
  invariant(has(input, '$') || has(input, '{') || expanded->text == input, "plain text is kept");
  invariant(std::count(expanded->text.begin(), expanded->text.end(), taint) ==
                std::ssize(expanded->secrets),
            "every value that was put in is known as a secret");

  auto text = expanded->text;
  const std::string tempting = "${A}$A{file:x}$${";
  replace_all(text, value, tempting);
  const auto once = expand(input, tempting, bare_names);
  invariant(once && once->text == text, "a value is never expanded again");

  replace_all(text, workspace_marker, "");
  invariant(!has(text, '\0'), "a NUL comes only as part of the workspace's marker");
}

} // namespace

void try_input(const std::string& input) {
  if (has(input, taint))
    return;
  check_expansion(input, false);
  check_expansion(input, true);
}

} // namespace roomhost::fuzz

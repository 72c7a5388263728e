#include <roomhost/config/file/toml.hpp>

#include <roomhost/config/document.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>
#include <toml++/toml.h>

#include <sstream>

namespace roomhost::config {
namespace {

constexpr std::size_t max_dots_in_line = 1000;

/// toml++ recurses once for each part of a dotted key, with no limit of its own.
Result<void> check_dotted_keys(std::string_view text) {
  std::size_t line = 1;
  std::size_t dots = 0;
  for (const char c : text) {
    if (c == '\n') {
      ++line;
      dots = 0;
    } else if (c == '.' && ++dots > max_dots_in_line) {
      return Error{Errc::invalid_config,
                   fmt::format("line {}: has over {} dots", line, max_dots_in_line)};
    }
  }
  return {};
}

/// toml++ goes on to quote what it saw, which may be part of a secret.
std::string toml_cause(std::string_view description) {
  for (const auto* quoting : {", saw", ": '", " '\\"})
    description = description.substr(0, description.find(quoting));
  return printable(description);
}

} // namespace

Result<Json> parse_toml(std::string_view bytes) {
  const auto text = document_text(bytes);
  if (!text)
    return text.error();
  if (trim(*text).empty())
    return Error{Errc::invalid_config, "is empty"};
  if (auto checked = check_dotted_keys(*text); !checked)
    return checked.error();
  std::ostringstream json;
  try {
    const auto table = toml::parse(*text);
    json << toml::json_formatter{table, toml::format_flags::allow_unicode_strings};
  } catch (const toml::parse_error& error) {
    const auto& at = error.source().begin;
    return Error{Errc::invalid_config,
                 fmt::format("line {}, column {}: not valid TOML: {}", at.line, at.column,
                             toml_cause(error.description()))};
  }
  // toml++ wrote valid JSON, so nothing but its depth can be wrong.
  auto document = plain_json(json.str());
  if (!document)
    document.error().detail = fmt::format("is nested more than {} deep", max_document_depth);
  return document;
}

} // namespace roomhost::config

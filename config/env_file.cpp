#include <roomhost/config/env_file.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace roomhost::config {
namespace {

std::string_view take_env_line(std::string_view& text) {
  const auto line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

/// Takes a value in quotes, which may span lines. Only double quotes know escapes.
std::optional<std::string> take_quoted_value(std::string_view& text) {
  const char quote = text[0];
  std::string value;
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] == quote) {
      text.remove_prefix(at + 1);
      return value;
    }
    const auto escape = quote == '"' && text[at] == '\\' && at + 1 < text.size()
                            ? std::string_view{"nr\"\\"}.find(text[at + 1])
                            : std::string_view::npos;
    if (escape == std::string_view::npos) {
      value += text[at];
    } else {
      value += "\n\r\"\\"[escape];
      ++at;
    }
  }
  return std::nullopt;
}

/// Takes what follows the `=`, to the end of its last line.
std::optional<std::string> take_env_value(std::string_view& text) {
  const auto start = text.find_first_not_of(" \t");
  if (start == std::string_view::npos || (text[start] != '"' && text[start] != '\'')) {
    const auto line = take_env_line(text);
    return std::string{trim(line.substr(0, std::min(line.find(" #"), line.find("\t#"))))};
  }
  text.remove_prefix(start);
  auto value = take_quoted_value(text);
  const auto after = trim(take_env_line(text));
  return after.empty() || after.starts_with('#') ? value : std::nullopt;
}

bool is_env_file_name(std::string_view name) {
  return !name.empty() && std::all_of(name.begin(), name.end(), [](char c) {
    return is_alphanumeric(c) || c == '_' || c == '.' || c == '-';
  });
}

} // namespace

Result<Environment> parse_env_file(std::string_view text) {
  std::string lines{text};
  replace_all(lines, "\r\n", "\n");
  std::replace(lines.begin(), lines.end(), '\r', '\n');

  Environment environment;
  for (std::string_view rest = lines; !rest.empty();) {
    const auto from = rest;
    const auto refuse = [&](std::string_view cause) {
      const auto number = std::count(lines.c_str(), from.data(), '\n') + 1;
      return Error{Errc::invalid_config, fmt::format("line {}: {}", number, cause)};
    };
    const auto line = take_env_line(rest);
    if (trim(line).empty() || trim(line).starts_with('#'))
      continue;
    const auto equals = line.find('=');
    auto name = trim(line.substr(0, equals));
    if (name.starts_with("export "))
      name = trim(name.substr(name.find(' ')));
    if (equals == std::string_view::npos || !is_env_file_name(name))
      return refuse("expected NAME=value");
    rest = from.substr(equals + 1);
    auto value = take_env_value(rest);
    if (!value)
      return refuse("a value in quotes must end with its closing quote");
    if (value->find('\0') != std::string::npos)
      return refuse("a value must not hold a NUL");
    environment[std::string{name}] = std::move(*value);
  }
  return environment;
}

} // namespace roomhost::config

#include <roomhost/config/values.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/messages/url.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace roomhost::config {
namespace {

bool is_control_byte(char c) {
  return static_cast<unsigned char>(c) < 0x20 || c == 0x7F;
}

bool is_environment_name(std::string_view name) {
  return !name.empty() && std::none_of(name.begin(), name.end(), [](char c) {
    return c == '=' || c == ' ' || is_control_byte(c);
  });
}

bool is_header_name(std::string_view name) {
  return !name.empty() && std::all_of(name.begin(), name.end(), [](char c) {
    return is_alphanumeric(c) || std::string_view{"!#$%&'*+-.^_`|~"}.find(c) != std::string::npos;
  });
}

std::string with_some_workspace(std::string text) {
  replace_all(text, workspace_marker, "/workspace");
  return text;
}

/// The values of an object, or of an array of `{name, value}`, each with its name as its key.
std::vector<Field> named_values(const Field& field) {
  if (!field.json().is_array())
    return Section{field}.members();
  std::vector<Field> values;
  std::set<std::string> names;
  for (const auto& element : field.elements()) {
    const auto name = element.peek("name").literal();
    if (name.empty() || !element.json()["value"].present())
      element.fail(R"(must be {"name": ..., "value": ...})");
    if (!names.insert(name).second)
      element.fail("repeats an earlier name");
    values.push_back(field.member(name, element.json()["value"]));
  }
  return values;
}

/// What one client would run or look up is text here, which its author may not expect.
void warn_of_indirection(const Field& value) {
  const auto written = value.json().string();
  if (written.starts_with('!'))
    value.warn("starts with !, but is used as text: no command is run. Use ${NAME} or a resolver");
  else if (written == value.key())
    value.warn("the value is its own name, and is used as text; write ${NAME} to use the variable");
}

Environment read_pairs(const Field& field, InRoom in_room, bool (*is_name)(std::string_view),
                       std::string_view rule, Environment pairs) {
  std::size_t position = 0;
  for (const auto& value : named_values(field)) {
    ++position;
    // A bad name is not quoted: it is often the name and the value in one string.
    if (!is_name(value.key()))
      field.fail(fmt::format("the name of entry {} {}", position, rule));
    warn_of_indirection(value);
    if (value)
      pairs[value.key()] = value.word(in_room);
    else
      pairs.erase(value.key());
  }
  return pairs;
}

} // namespace

std::string resolve_path(const Field& field, std::string path) {
  if (path.empty() || path.starts_with(workspace_marker))
    return path;
  const auto resolved = field.reading().resolve(path);
  if (!resolved)
    field.fail(resolved.error().detail);
  return resolved ? resolved->string() : path;
}

std::string read_path(const Field& field, InRoom in_room) {
  auto path = field.text(in_room);
  if (field && path.empty())
    field.fail("must not be empty");
  return resolve_path(field, std::move(path));
}

std::size_t read_position(const Field& field, const Keys& names) {
  const auto found = std::find(names.begin(), names.end(), field.text());
  if (found != names.end())
    return found - names.begin();
  field.fail(fmt::format("must be one of \"{}\"", fmt::join(names, "\", \"")));
  return 0;
}

std::string read_url(const Field& field, InRoom in_room) {
  std::string url{trim(field.text(in_room))};
  if (field.reading().copying() && url.find("${") != std::string::npos)
    return url;
  const auto sample = with_some_workspace(url);
  const auto parsed = parse_url(sample);
  const auto start = to_lower(sample.substr(0, 8));
  if (!start.starts_with("http://") && start != "https://")
    field.fail("must start with http:// or https://");
  else if (!parsed)
    field.fail("is not a valid URL; percent-encode spaces, brackets and other such characters");
  else if (parsed->encoded_host().empty())
    field.fail("has no host");
  else if (!parsed->port().empty() && stated_port(*parsed) == 0)
    field.fail("needs a port from 1 to 65535");
  return url;
}

std::vector<std::string> read_argv(const Field& field, InRoom in_room) {
  auto argv = field.json().is_array() ? field.words(in_room) : std::vector{field.text(in_room)};
  if (argv.empty())
    argv.emplace_back();
  if (trim(argv.front()).empty())
    field.fail("must name a program");
  return argv;
}

Environment read_environment(const Field& field, InRoom in_room, Environment base) {
  return read_pairs(field, in_room, is_environment_name,
                    "must not be empty, or hold =, a space or a control character",
                    std::move(base));
}

Headers read_headers(const Field& field, InRoom in_room) {
  auto headers = read_pairs(field, in_room, is_header_name, "is not a valid header name", {});
  for (auto& header : headers)
    header.second = std::string{trim(header.second)};
  check_headers(field, headers);
  return headers;
}

void check_headers(const Field& field, const Headers& headers) {
  std::set<std::string> names;
  for (const auto& [name, value] : headers) {
    const auto sample = with_some_workspace(value);
    if (!is_header_name(name))
      field.fail("has a name that is not a valid header name");
    if (!names.insert(to_lower(name)).second)
      field.member(name, {}).fail("is given twice: header names ignore case");
    if (std::any_of(sample.begin(), sample.end(),
                    [](char c) { return c != '\t' && is_control_byte(c); }))
      field.member(name, {}).fail("must not hold a line break or another control character");
  }
}

} // namespace roomhost::config

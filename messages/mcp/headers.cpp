#include <roomhost/messages/mcp/headers.hpp>

#include <roomhost/messages/base64.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace roomhost::mcp {
namespace {

constexpr std::string_view header_mark = "x-mcp-header";
constexpr std::string_view wrapped_start = "=?base64?";
constexpr std::string_view wrapped_end = "?=";

bool can_name_a_header(std::string_view name) {
  return !name.empty() && std::all_of(name.begin(), name.end(), [](char c) {
    return is_alphanumeric(c) || std::string_view{"!#$%&'*+-.^_`|~"}.find(c) != std::string::npos;
  });
}

bool is_mirrored_type(JsonView type) {
  if (!type.is_array())
    return type.equals("string") || type.equals("integer") || type.equals("boolean");
  auto types = type.elements();
  std::erase_if(types, [](JsonView each) { return each.equals("null"); });
  return !types.empty() && std::all_of(types.begin(), types.end(), is_mirrored_type);
}

/// Finds the marks in a schema, and the first that is out of order.
class HeaderMarks {
public:
  /// `direct`: only `properties` lie between the root and this schema.
  void walk(JsonView schema, bool direct) {
    if (!fault.empty() || schema.text().find(header_mark) == std::string_view::npos)
      return;
    for (const auto& element : schema.elements())
      walk(element, false);
    for (const auto& member : schema.members()) {
      const auto key = member.key.string();
      if (key == header_mark)
        take(member.value.string(), schema["type"], direct);
      else if (key == "properties" || key == "patternProperties" || key == "dependentSchemas" ||
               key == "$defs" || key == "definitions")
        walk_named(member.value, direct && key == "properties");
      else if (key != "default" && key != "const" && key != "enum" && key != "examples")
        walk(member.value, false);
    }
  }

  HeaderParams found;
  std::string fault;

private:
  void walk_named(JsonView schemas, bool direct) {
    for (const auto& member : schemas.members()) {
      path_.push_back(member.key.string());
      walk(member.value, direct);
      path_.pop_back();
    }
  }

  void take(const std::string& name, JsonView type, bool direct) {
    const auto refuse = [&](std::string_view why) {
      fault = fmt::format("its {} {} {}", header_mark, in_quotes(name), why);
    };
    if (!can_name_a_header(name))
      refuse("cannot be a header's name");
    else if (!direct || path_.empty())
      refuse("is not on a plain property");
    else if (!is_mirrored_type(type))
      refuse("is not on a string, an integer or a boolean");
    else if (!names_.insert(to_lower(name)).second)
      refuse("is used twice");
    else
      found.push_back({"Mcp-Param-" + name, path_});
  }

  std::vector<std::string> path_;
  std::set<std::string> names_;
};

std::optional<std::string> mirrored_text(JsonView value) {
  if (value.is_string())
    return header_value(value.string());
  if (value.is_true() || value.is_false() || value.integer())
    return std::string{value.text()};
  if (const auto number = value.number(); number && std::trunc(*number) == *number)
    return fmt::format("{:.0f}", *number);
  return std::nullopt;
}

} // namespace

Result<HeaderParams> header_params(JsonView input_schema) {
  HeaderMarks marks;
  marks.walk(input_schema, true);
  if (!marks.fault.empty())
    return Error{Errc::invalid_catalog, std::move(marks.fault)};
  return std::move(marks.found);
}

void add_param_headers(Headers& headers, const HeaderParams& params, JsonView arguments) {
  for (const auto& param : params) {
    auto value = arguments;
    for (const auto& key : param.path)
      value = value[key];
    if (auto text = mirrored_text(value))
      headers[param.header] = std::move(*text);
  }
}

std::string header_value(std::string_view text) {
  const bool plain =
      std::all_of(text.begin(), text.end(), [](char c) { return c >= ' ' && c <= '~'; }) &&
      trim(text) == text && !(text.starts_with(wrapped_start) && text.ends_with(wrapped_end));
  return plain ? std::string{text} : wrapped_header_value(text);
}

std::string wrapped_header_value(std::string_view text) {
  return fmt::format("{}{}{}", wrapped_start, to_base64(text), wrapped_end);
}

} // namespace roomhost::mcp

#include <roomhost/config/variables.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace roomhost::config {
namespace {

constexpr int max_nested_defaults = 8;
constexpr std::string_view plugin_root_variable = "CLAUDE_PLUGIN_ROOT";

bool skip_prefix(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  text.remove_prefix(found ? prefix.size() : 0);
  return found;
}

/// The variable name that `text` starts with, if any.
std::string_view leading_name(std::string_view text) {
  if (text.empty() || (text[0] >= '0' && text[0] <= '9'))
    return {};
  const auto* end = std::find_if_not(text.begin(), text.end(),
                                     [](char c) { return is_alphanumeric(c) || c == '_'; });
  return {text.begin(), end};
}

/// Where the brace that was opened before `text` closes.
std::size_t closing_brace(std::string_view text) {
  std::size_t open = 1;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '{')
      ++open;
    else if (text[at] == '}' && --open == 0)
      return at;
  }
  return std::string_view::npos;
}

/// Masking such a value would garble every path in an error, and hide nothing.
bool names_a_place(std::string_view name, std::string_view value) {
  const auto ends = [&](std::string_view end) { return name.ends_with(end); };
  return name == "USER" || name == "LOGNAME" ||
         (value.starts_with('/') && (name == "PWD" || ends("HOME") || ends("DIR") || ends("PATH") ||
                                     ends("ROOT") || ends("FOLDER")));
}

std::string variable_for_input(std::string_view id) {
  auto name = to_upper(id);
  std::replace_if(
      name.begin(), name.end(), [](char c) { return !is_alphanumeric(c); }, '_');
  return leading_name(name).empty() ? '_' + name : name;
}

Error variable_error(std::string detail) {
  return {Errc::invalid_config, std::move(detail)};
}

class Expander {
public:
  explicit Expander(const Variables& variables) : variables_{variables} {}

  Expansion result;

  Result<void> expand(std::string_view text, int depth) {
    while (!text.empty()) {
      if (auto step = next(text, depth); !step)
        return step;
      if (result.text.size() > max_document_bytes)
        return variable_error(fmt::format("expands to over {} MiB", max_document_bytes / mib));
    }
    return {};
  }

private:
  /// Takes one reference, or some plain text, off the front of `text`.
  Result<void> next(std::string_view& text, int depth) {
    if (skip_prefix(text, "$${"))
      return append(variables_.kept ? "$${" : "${");
    if (skip_prefix(text, "${/}"))
      return append(variables_.kept ? "${/}" : "/");
    if (text.starts_with("${") && !leading_name(text.substr(2)).empty()) {
      const auto inside = text.substr(2, closing_brace(text.substr(2)));
      if (inside.size() + 2 == text.size())
        return variable_error("has a ${ that is not closed; write $${ to keep it as text");
      text.remove_prefix(inside.size() + 3);
      return reference(inside, depth);
    }
    if (const auto inside = opencode_reference(text); !inside.empty()) {
      text.remove_prefix(inside.size() + 2);
      return reference(inside, depth);
    }
    const auto name = text.starts_with('$') ? leading_name(text.substr(1)) : std::string_view{};
    if (!name.empty() && to_upper(name) == name) {
      if (variables_.bare_names) {
        text.remove_prefix(name.size() + 1);
        return variables_.kept ? keep(name, depth) : variable(name);
      }
      result.kept_bare_name = true;
    }
    const auto plain = text.substr(0, text.find_first_of("${", 1));
    text.remove_prefix(plain.size());
    return append(plain);
  }

  /// What is inside a leading `{env:NAME}` or `{file:PATH}`. Code in an argument must not match.
  static std::string_view opencode_reference(std::string_view text) {
    if (!text.starts_with("{env:") && !text.starts_with("{file:"))
      return {};
    const auto end = text.find_first_of("{}\"',\n", 1);
    if (end == std::string_view::npos || text[end] != '}')
      return {};
    const auto inside = text.substr(1, end - 1);
    const auto argument = inside.substr(inside.find(':') + 1);
    const bool fits = inside.starts_with("file:") || leading_name(argument) == argument;
    return fits && !argument.empty() ? inside : std::string_view{};
  }

  Result<void> keep(std::string_view inside, int depth) {
    auto& text = result.text;
    text += "${";
    const auto fallback = inside.find(":-");
    if (skip_prefix(inside, "file:")) {
      const auto path = variables_.read_file(inside);
      if (!path)
        return path.error();
      text += "file:" + *path;
    } else if (skip_prefix(inside, "input:")) {
      text += variable_for_input(inside);
    } else if (inside == plugin_root_variable) {
      auto folder = variables_.plugin_root;
      replace_all(folder, "${", "$${");
      text += fmt::format("{}:-{}", inside, folder);
    } else if (fallback != std::string_view::npos && depth < max_nested_defaults) {
      text += inside.substr(0, fallback + 2);
      if (auto kept = expand(inside.substr(fallback + 2), depth + 1); !kept)
        return kept;
    } else {
      text += inside;
    }
    return append("}");
  }

  Result<void> reference(std::string_view inside, int depth) {
    if (variables_.kept)
      return keep(inside, depth);
    if (inside == "workspaceFolder" || inside == "workspaceRoot")
      return append(workspace_marker);
    if (inside == "pathSeparator")
      return append("/");
    if (inside == "userHome")
      return variable("HOME");
    if (skip_prefix(inside, "file:"))
      return file(inside);
    if (skip_prefix(inside, "input:"))
      return variable_error(
          fmt::format("nobody can be prompted for ${{input:{}}}; put the value in "
                      "an environment variable and write ${{NAME}}",
                      printable(utf8_prefix(inside, 64))));
    skip_prefix(inside, "env:");
    const auto name = leading_name(inside);
    inside.remove_prefix(name.size());
    if (name.empty() || (!inside.empty() && !inside.starts_with(":-")))
      return variable_error("has a ${...} that is not ${NAME}, ${NAME:-default}, ${env:NAME} or "
                            "${file:PATH}; write $${ to keep it as text");
    const auto found = variables_.environment.find(std::string{name});
    if (inside.empty() || (found != variables_.environment.end() && !found->second.empty()))
      return variable(name);
    if (depth == max_nested_defaults)
      return variable_error(fmt::format("nests over {} defaults", max_nested_defaults));
    return expand(inside.substr(2), depth + 1);
  }

  Result<void> variable(std::string_view name) {
    const auto found = variables_.environment.find(std::string{name});
    if (found == variables_.environment.end() && name == plugin_root_variable)
      return append(variables_.plugin_root);
    if (found == variables_.environment.end())
      return variable_error(fmt::format("the variable {0} is not set; set it, or give a default "
                                        "as in ${{{0}:-default}}",
                                        utf8_prefix(name, 128)));
    return names_a_place(name, found->second) ? append(found->second) : secret(found->second);
  }

  Result<void> file(std::string_view path) {
    const auto content = variables_.read_file(path);
    if (!content)
      return content.error();
    if (content->find('\0') != std::string::npos)
      return variable_error("names a file that holds a NUL");
    return secret(trim(*content));
  }

  Result<void> secret(std::string_view value) {
    if (!value.empty())
      result.secrets.emplace_back(value);
    return append(value);
  }

  Result<void> append(std::string_view text) {
    result.text += text;
    return {};
  }

  const Variables& variables_;
};

} // namespace

Result<Expansion> expand_variables(std::string_view text, const Variables& variables) {
  if (text.find('\0') != std::string_view::npos)
    return variable_error("must not hold a NUL");
  Expander expander{variables};
  if (auto done = expander.expand(text, 0); !done)
    return done.error();
  return std::move(expander.result);
}

} // namespace roomhost::config

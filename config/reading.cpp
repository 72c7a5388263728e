#include <roomhost/config/reading.hpp>

#include <roomhost/agents/kinds.hpp>
#include <roomhost/config/spelling.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace roomhost::config {
namespace {

constexpr std::size_t max_spent_bytes = 32 * mib;
constexpr std::size_t max_warnings = 100;
/// Opening a file costs something, however little it holds.
constexpr std::size_t file_cost_bytes = 4 * kib;
constexpr std::size_t max_path_bytes = 4 * kib;

bool is_client_folder(const std::filesystem::path& name) {
  const auto kinds = agent_kinds();
  return is_among(name.native(),
                  {".vscode", ".cursor", ".gemini", ".zed", ".codex", ".opencode"}) ||
         std::any_of(kinds.begin(), kinds.end(), [&](const AgentKind& kind) {
           return !name.empty() && kind.project_config.parent_path() == name;
         });
}

std::filesystem::path tidy_path(const std::filesystem::path& path) {
  const auto normal = path.lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

} // namespace

std::filesystem::path Reading::project() const {
  const bool nested = file_ && is_client_folder(folder_.filename());
  return nested ? folder_.parent_path() : folder_;
}

std::filesystem::path Reading::workspace() const {
  return file_ && !file_->workspace.empty() ? file_->workspace : project();
}

Result<std::filesystem::path> Reading::resolve(std::string_view path) const {
  if (path.size() > max_path_bytes)
    return Error{Errc::invalid_config, fmt::format("a path is at most {} bytes", max_path_bytes)};
  if (copying() && path.find_first_of("/~${") == 0)
    return std::filesystem::path{path};
  if (file_ && (path == "~" || path.starts_with("~/"))) {
    const auto home = file_->environment.find("HOME");
    if (home == file_->environment.end())
      return Error{Errc::invalid_config, "~ needs the variable HOME, which is not set"};
    return tidy_path(home->second + std::string{path.substr(1)});
  }
  if (folder_.empty() && !path.starts_with('/'))
    return Error{Errc::invalid_config, "must be an absolute path"};
  const auto beside_file = tidy_path(folder_ / path);
  const auto in_project = tidy_path(project() / path);
  const bool only_beside_file =
      beside_file != in_project && !file_->exists(in_project) && file_->exists(beside_file);
  const auto& resolved = only_beside_file ? beside_file : in_project;
  if (!copying())
    return resolved;
  const auto relative = resolved.lexically_relative(file_->copied_to);
  return *relative.begin() == ".." ? resolved : "." / relative;
}

Result<std::string> Reading::read_file(const std::filesystem::path& path) {
  if (!spend(file_cost_bytes))
    return error_.value();
  const auto bytes = file_->read(path);
  const auto text = bytes ? document_text(*bytes) : bytes.error();
  if (!text)
    return Error{Errc::invalid_config, printable(path.native()) + ": " + text.error().detail};
  spend(text->size());
  return std::string{*text};
}

Result<Expansion> Reading::expand(std::string_view text) {
  const Variables variables{file_->environment,
                            [this](std::string_view name) -> Result<std::string> {
                              const auto path = resolve(name);
                              if (path && copying())
                                return path->string();
                              return path ? read_file(*path) : path.error();
                            },
                            folder_.filename() == ".gemini", copying(),
                            folder_.filename() == ".claude-plugin" ? folder_.parent_path()
                                                                   : folder_};
  auto expansion = expand_variables(text, variables);
  if (expansion)
    spend(expansion->text.size());
  return expansion;
}

bool Reading::spend(std::size_t bytes) {
  spent_ += bytes;
  if (spent_ > max_spent_bytes && !error_)
    fail(fmt::format("comes to over {} MiB with its variables, files and tool rules applied",
                     max_spent_bytes / mib));
  return !error_;
}

void Reading::fail(std::string detail) {
  if (!error_)
    error_ = Error{Errc::invalid_config, std::move(detail)};
}

void Reading::warn(std::string warning) {
  if (warnings_.size() < max_warnings)
    warnings_.push_back(std::move(warning));
  else if (warnings_.size() == max_warnings)
    warnings_.emplace_back("further warnings are left out");
}

std::vector<std::string> Reading::take_secrets() {
  std::sort(secrets_.begin(), secrets_.end());
  secrets_.erase(std::unique(secrets_.begin(), secrets_.end()), secrets_.end());
  return std::exchange(secrets_, {});
}

} // namespace roomhost::config

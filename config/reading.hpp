#pragma once

#include <roomhost/config/variables.hpp>

namespace roomhost::config {

/// What a config file may use, and an API body or a resolver's answer may not.
struct FileContext {
  std::filesystem::path file;
  Environment environment;
  /// The folder that the command works in. Empty if it has none.
  std::filesystem::path workspace;
  std::function<Result<std::string>(const std::filesystem::path&)> read;
  std::function<bool(const std::filesystem::path&)> exists;
  /// Set when the file is read only to be written again in that folder. Its variables then stay
  /// variables, the files that it names are not read, and its paths start from that folder.
  std::filesystem::path copied_to;
};

/// The reading of one document: where it came from, and what is wrong with it. It keeps the first
/// error, so a reader reports one and carries on with a stand-in value.
class Reading {
public:
  /// Every value is literal. Without a `folder`, a path must be absolute.
  explicit Reading(std::filesystem::path folder) : folder_{std::move(folder)} {}
  explicit Reading(const FileContext& file) : folder_{file.file.parent_path()}, file_{&file} {}

  /// Null unless the document is a config file.
  const FileContext* file() const { return file_; }
  bool copying() const { return file_ != nullptr && !file_->copied_to.empty(); }
  const std::filesystem::path& folder() const { return folder_; }
  /// The folder that the file is about: its own, or the one that holds its `.vscode` or the like.
  std::filesystem::path project() const;
  /// What `${workspaceFolder}` stands for in a path that is needed before any room starts.
  std::filesystem::path workspace() const;

  Result<std::filesystem::path> resolve(std::string_view path) const;
  Result<std::string> read_file(const std::filesystem::path& path);
  Result<Expansion> expand(std::string_view text);

  /// Accounts for work that the document's size does not bound, such as a variable used many
  /// times. False once the reading has failed.
  bool spend(std::size_t bytes);

  void fail(std::string detail);
  void warn(std::string warning);
  const std::optional<Error>& error() const { return error_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

  void add_secret(std::string secret) { secrets_.push_back(std::move(secret)); }
  /// The secrets since the last call, each once.
  std::vector<std::string> take_secrets();

private:
  std::filesystem::path folder_;
  const FileContext* file_ = nullptr;
  std::size_t spent_ = 0;
  std::optional<Error> error_;
  std::vector<std::string> warnings_;
  std::vector<std::string> secrets_;
};

} // namespace roomhost::config

#include <roomhost/node/commands/install/versions.hpp>

#include <roomhost/messages/random.hpp>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <fstream>
#include <sstream>

namespace roomhost::install {
namespace {

namespace fs = std::filesystem;

Error cannot_write(const fs::path& path, const std::string& cause) {
  return {Errc::storage_failed, fmt::format("cannot write to {}: {}", path.native(), cause)};
}

/// Linux does not let a running program be opened for writing. A script is on the command line of
/// what runs it.
bool is_running(const fs::path& folder, const std::string& program) {
  if (!Descriptor{::open((folder / program).c_str(), O_WRONLY | O_CLOEXEC)} && errno == ETXTBSY)
    return true;
  const auto part = '/' + folder.filename().native() + '/';
  std::error_code ignored;
  for (fs::directory_iterator process{"/proc", ignored}; process != end(process);
       process.increment(ignored)) {
    std::ostringstream command_line;
    command_line << std::ifstream{process->path() / "cmdline"}.rdbuf();
    if (command_line.view().find(part) != std::string_view::npos)
      return true;
  }
  return false;
}

} // namespace

Result<Versions> Versions::open(const fs::path& prefix, std::string name) {
  std::error_code failure;
  if (fs::create_directories(prefix, failure); failure)
    return cannot_write(prefix, failure.message());
  if (const auto status = fs::symlink_status(prefix / name, failure);
      exists(status) && !is_symlink(status))
    return Error{Errc::invalid_request,
                 fmt::format("{} is not roomhost's: move it away, or choose another --prefix",
                             (prefix / name).native())};
  // The steps inherit it, so it is held for as long as anything may write here.
  Descriptor lock{::open((prefix / ('.' + name + ".lock")).c_str(), O_RDWR | O_CREAT, 0644)};
  if (!lock)
    return cannot_write(prefix, system_message(errno));
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0)
    return errno == EWOULDBLOCK
               ? Error{Errc::unavailable, "another install is running in " + prefix.native()}
               : cannot_write(prefix, system_message(errno));
  return Versions{prefix, std::move(name), std::move(lock)};
}

Result<fs::path> Versions::make_folder() const {
  const auto folder = prefix_ / new_token(stem()).substr(0, stem().size() + 9);
  std::error_code failure;
  if (fs::create_directory(folder, failure); failure)
    return cannot_write(prefix_, failure.message());
  return folder;
}

Result<void> Versions::switch_to(const fs::path& folder) const {
  // Or a power cut could leave a link to files that were never written.
  if (syncfs(lock_.get()) != 0)
    return cannot_write(folder, system_message(errno));
  const auto next = prefix_ / (stem() + "_link");
  std::error_code failure;
  fs::create_directory_symlink(folder.filename(), next, failure);
  if (!failure)
    fs::rename(next, link(), failure);
  if (failure)
    return cannot_write(link(), failure.message());
  return {};
}

void Versions::sweep() const {
  std::error_code ignored;
  const auto in_use = fs::read_symlink(link(), ignored);
  for (const auto& entry : fs::directory_iterator{prefix_, ignored})
    if (const auto name = entry.path().filename();
        name.native().starts_with(stem()) && name != in_use && !is_running(entry.path(), name_))
      fs::remove_all(entry.path(), ignored);
}

} // namespace roomhost::install

#include <roomhost/transport/files/staging.hpp>

#include <fcntl.h>
#include <sys/stat.h>

namespace roomhost {
namespace {

/// The staging folder's name once it is complete.
constexpr const char* staged_name = ".roomhost-staged";

Result<std::vector<std::string>> content_of(const Folder& workspace) {
  auto names = workspace.names();
  // A new file system has that one.
  if (names)
    std::erase(*names, "lost+found");
  return names;
}

Result<void> move_staged_up(const Folder& workspace) {
  const auto staged = workspace.find(staged_name);
  if (!staged)
    return staged.error().code == Errc::not_found ? Result<void>{} : staged.error();
  const auto names = staged->names();
  if (!names)
    return names.error();
  for (const auto& name : *names)
    if (workspace.has(name) ||
        renameat(staged->descriptor(), name.c_str(), workspace.descriptor(), name.c_str()) != 0)
      return storage_error("move", staged->path() / name, workspace.has(name) ? EEXIST : errno);
  return workspace.erase(staged_name);
}

} // namespace

Result<bool> begin_staging(const Folder& workspace) {
  auto tidied = move_staged_up(workspace);
  if (tidied && workspace.has(staging_name))
    tidied = discard_staging(workspace);
  const auto names = tidied ? content_of(workspace) : tidied.error();
  if (!names)
    return names.error();
  if (!names->empty())
    return false;
  if (mkdirat(workspace.descriptor(), staging_name, S_IRWXU) != 0)
    return storage_error("create", workspace.path() / staging_name, errno);
  return true;
}

Result<void> publish_staging(const Folder& workspace) {
  if (renameat(workspace.descriptor(), staging_name, workspace.descriptor(), staged_name) != 0)
    return storage_error("move", workspace.path() / staging_name, errno);
  return move_staged_up(workspace);
}

Result<void> discard_staging(const Folder& workspace) {
  return workspace.erase(staging_name);
}

Result<void> discard_published(const Folder& workspace) {
  const auto names = content_of(workspace);
  if (!names)
    return names.error();
  for (const auto& name : *names)
    if (auto erased = workspace.erase(name); !erased)
      return erased;
  return {};
}

} // namespace roomhost

#include <roomhost/transport/files/staging.hpp>

#include <algorithm>

#include <fcntl.h>
#include <sys/stat.h>

namespace roomhost {
namespace {

/// The staging folder's name once it is complete.
constexpr const char* staged_name = ".roomhost-staged";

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
  const auto names = tidied ? workspace.names() : tidied.error();
  if (!names)
    return names.error();
  // A new file system has that one.
  if (std::ranges::any_of(*names, [](const auto& name) { return name != "lost+found"; }))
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

} // namespace roomhost

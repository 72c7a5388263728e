#pragma once

#include <roomhost/messages/spec.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace roomhost {

/// In a state folder: holds a folder for each room, named by its id.
inline constexpr const char* rooms_folder = "rooms";

/// The facts about this machine that decide how things are launched.
struct HostContext {
  /// roomhost's own. Children get only an allow-list from it.
  Environment environment;
  /// Absolute. Made, and its format checked, when the first overlay is written.
  std::filesystem::path state_dir;
  /// The `roomhost-guard` program.
  std::filesystem::path guard;
  /// May be empty.
  WorkspaceCheck admit_workspace;
};
/// Its released name.
using Surroundings = HostContext;

/// A program and all that it is given. `argv[0]` is looked up from `cwd` if it has a slash, and
/// otherwise on the `PATH` of `env`.
struct ProcessSpec {
  std::vector<std::string> argv;
  Environment env;
  std::filesystem::path cwd;
  /// If this folder has `argv[0]`, that one is run, and a sandbox shows the folder.
  std::filesystem::path install_folder;
};

/// The private files of one generation's agent. All paths are under the state folder.
struct Overlay {
  struct File {
    std::filesystem::path path;
    std::string content;
  };

  /// What goes with the generation. It is also deleted before anything is written.
  std::vector<std::filesystem::path> transient;
  /// Made 0700, as are the folders above them and above each file.
  std::vector<std::filesystem::path> folders;
  /// Made 0600.
  std::vector<File> files;
};

/// The content of the file that `roomhost-guard exec FILE` turns into that process: the folder, the
/// number of arguments, the arguments and the `NAME=value` pairs, each ended by a NUL.
std::string encode_process(const ProcessSpec& process);

} // namespace roomhost

#pragma once

#include <roomhost/workspace/failure.hpp>

#include <sys/stat.h>

// One entry of an open folder, which an agent may be changing meanwhile. No link is followed, and a
// pipe blocks nothing.

namespace roomhost {

using FileStat = struct stat;

/// With that many levels a walk still has descriptors and stack to spare.
inline constexpr std::size_t deepest_folder = 128;

std::optional<FileStat> stat_of(const Folder& folder, const std::string& name);
FileStat stat_of(const Descriptor& file);
/// Changes whenever the file does, unless that is within one tick of the file system's clock.
std::uint64_t stamp_of(const FileStat& status);

/// Whether that folder, or one on the way to it, may not be read.
bool is_forbidden(const Folder& from, const std::string& path);
/// Empty if it is gone, is no plain file, or may not be read.
Descriptor open_plain_file(const Folder& folder, const std::string& name);
/// Nothing if it is gone, or is no link.
std::optional<std::string> link_target(const Folder& folder, const std::string& name);
/// Fewer only at the file's end.
std::string read_bytes(const Descriptor& file, std::size_t offset, std::size_t most);
/// Nothing where `open_plain_file` gives none. It has `most + 1` bytes if the file is larger.
std::optional<std::string> read_plain_file(const Folder& folder, const std::string& name,
                                           std::size_t most);

/// With exactly those permissions. The name must be free.
Descriptor create_file(const Folder& folder, const std::string& name, mode_t permissions);
void create_link(const Folder& folder, const std::string& name, const std::string& target);
/// Opens it, and first makes it if it is not there. Anything else with its name is a `conflict`.
Folder ensure_folder(const Folder& parent, const std::string& name);
void copy_bytes(const Descriptor& from, const Descriptor& to, std::size_t bytes);

/// Has `make` create an entry under the name that it is given, and then moves that over `name`.
void replace_entry(const Folder& folder, const std::string& name, const std::string& draft,
                   const std::function<void(const std::string& draft)>& make);

/// The folder's part, with its last slash, and the name.
std::pair<std::string_view, std::string> split_path(std::string_view path);

} // namespace roomhost

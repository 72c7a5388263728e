#include <roomhost/workspace/files/tar_reader.hpp>

#include <roomhost/messages/text.hpp>

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <climits>
#include <unordered_map>

namespace roomhost {
namespace {

constexpr std::size_t tar_block_bytes = 64 * kib;

struct TarEntry {
  enum class Kind { file, folder, link, hard_link };

  Kind kind = Kind::file;
  /// The folders on its way, and its own.
  std::vector<std::string> names;
  std::string target;
  std::size_t size = 0;
  mode_t permissions = 0;
  std::time_t modified = 0;

  std::string path() const { return join(names, "/"); }
};

[[noreturn]] void refuse_entry(Errc code, std::string_view path, std::string_view why) {
  throw_error({code, fmt::format("the archive's {} {}", in_quotes(path), why)});
}

class TarReader {
public:
  explicit TarReader(const Descriptor& file) : file_{file} {
    if (!archive_)
      throw std::bad_alloc{};
    archive_read_support_format_tar(archive_.get());
    archive_read_support_filter_gzip(archive_.get());
    check(archive_read_open(archive_.get(), this, nullptr, supply, nullptr));
  }

  std::optional<TarEntry> next() {
    archive_entry* header = nullptr;
    if (check(archive_read_next_header(archive_.get(), &header)) == ARCHIVE_EOF)
      return std::nullopt;
    const auto text = [](const char* chars) { return std::string{chars != nullptr ? chars : ""}; };
    const auto path = text(archive_entry_pathname(header));
    TarEntry entry{.names = names_in(path),
                   .permissions = archive_entry_perm(header),
                   .modified = archive_entry_mtime(header)};
    if (const auto* other = archive_entry_hardlink(header)) {
      entry.kind = TarEntry::Kind::hard_link;
      entry.target = join(names_in(other), "/");
    } else if (archive_entry_filetype(header) == AE_IFLNK) {
      entry.kind = TarEntry::Kind::link;
      entry.target = text(archive_entry_symlink(header));
      if (entry.target.empty() || entry.target.size() >= PATH_MAX)
        refuse_entry(Errc::invalid_request, path, "is a link with no valid target");
    } else if (archive_entry_filetype(header) == AE_IFDIR) {
      entry.kind = TarEntry::Kind::folder;
    } else if (archive_entry_filetype(header) != AE_IFREG) {
      refuse_entry(Errc::invalid_request, path, "is a pipe or a device");
    }
    entry.size = std::max<la_int64_t>(archive_entry_size(header), 0);
    return entry;
  }

  /// Of the last entry. Empty at its end.
  std::string_view read() {
    return {content_.data(), static_cast<std::size_t>(check(archive_read_data(
                                 archive_.get(), content_.data(), content_.size())))};
  }

private:
  static la_ssize_t supply(archive*, void* reader, const void** bytes) {
    auto& self = *static_cast<TarReader*>(reader);
    const auto size = pread(self.file_.get(), self.block_.data(), self.block_.size(), self.offset_);
    self.offset_ += size;
    *bytes = self.block_.data();
    return size;
  }

  /// A header's warning is about a name that is not in this process's encoding, and is then kept as
  /// its bytes.
  la_ssize_t check(la_ssize_t status) const {
    const auto* cause = archive_error_string(archive_.get());
    const std::string_view why = cause != nullptr ? cause : "";
    if (status == ARCHIVE_WARN && why.find("locale") != std::string_view::npos)
      return ARCHIVE_OK;
    if (status < 0)
      throw_error(
          {Errc::invalid_request, "the body is not a whole tar archive: " + printable(why)});
    return status;
  }

  const Descriptor& file_;
  off_t offset_ = 0;
  std::string block_ = std::string(tar_block_bytes, '\0');
  std::string content_ = block_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
};

/// Finds what would make the unpacking fail halfway.
class ArchiveCheck {
public:
  /// `existing` is the destination, if that is there.
  ArchiveCheck(const Spool& spool, const Limits& limits, const std::optional<Folder>& existing)
      : spool_{spool}, limits_{limits}, existing_{existing} {}

  void add(const TarEntry& entry) {
    auto size = entry.size;
    if (entry.kind == TarEntry::Kind::hard_link) {
      const auto other = seen_.find(sha256_hex(entry.target));
      if (other == seen_.end() || other->second.kind != TarEntry::Kind::file)
        refuse_entry(Errc::invalid_request, entry.path(), "is a hard link to no earlier file");
      size = other->second.size;
    }
    value_of(spool_.check_size(size));
    value_of(spool_.check_size(total.bytes += size));
    if (entry.names.empty() && entry.kind != TarEntry::Kind::folder)
      refuse_entry(Errc::invalid_request, ".", "is not a folder");
    std::string path;
    for (const auto& name : entry.names) {
      path += path.empty() ? name : '/' + name;
      const auto kind = &name == &entry.names.back() ? entry.kind : TarEntry::Kind::folder;
      add(path, {kind == TarEntry::Kind::hard_link ? TarEntry::Kind::file : kind, size});
    }
    if (std::max(++total.entries, seen_.size()) > limits_.archive_entries)
      throw_error(over_limit(Errc::limit_exceeded, "the archive has too many entries", limits_,
                             &Limits::archive_entries));
  }

  Unpacked total;

private:
  struct Seen {
    TarEntry::Kind kind;
    std::size_t size;
  };

  void add(const std::string& path, Seen seen) {
    const bool is_folder = seen.kind == TarEntry::Kind::folder;
    const auto [earlier, first] = seen_.try_emplace(sha256_hex(path), seen);
    if ((std::exchange(earlier->second, seen).kind == TarEntry::Kind::folder) != is_folder)
      refuse_entry(Errc::invalid_request, path, "is both a folder and a file or link");
    if (!first || !existing_)
      return;
    const auto [folder, name] = split_path(path);
    const auto parent = if_found(existing_->find(folder));
    if (const auto there = parent ? stat_of(*parent, name) : std::nullopt;
        there && S_ISDIR(there->st_mode) != is_folder)
      refuse_entry(Errc::conflict, path,
                   is_folder ? "is a folder, where the workspace has a file or a link"
                             : "would replace a folder");
  }

  const Spool& spool_;
  const Limits& limits_;
  const std::optional<Folder>& existing_;
  /// By a hash of the path, since a small archive can name very many long ones.
  std::unordered_map<std::string, Seen> seen_;
};

void write_entry(TarReader& reader, const TarEntry& entry, const Folder& top, const Folder& folder,
                 const std::string& draft) {
  if (entry.kind == TarEntry::Kind::link)
    return create_link(folder, draft, entry.target);
  const auto file = create_file(folder, draft, entry.permissions | S_IRUSR);
  if (entry.kind == TarEntry::Kind::hard_link) {
    const auto [parent, name] = split_path(entry.target);
    const auto other = open_plain_file(value_of(top.find(parent)), name);
    copy_bytes(other, file, stat_of(other).st_size);
  } else {
    for (auto piece = reader.read(); !piece.empty(); piece = reader.read())
      value_of(write_all(file, piece, entry.path()));
  }
  const std::array<timespec, 2> times{{{0, UTIME_OMIT}, {entry.modified, 0}}};
  futimens(file.get(), times.data());
}

} // namespace

Unpacked unpack_tar(const Spool& spool, Place destination, const Limits& limits) {
  std::optional<Folder> existing;
  if (destination.status())
    existing = ensure_folder(destination.folder, destination.name);
  ArchiveCheck check{spool, limits, existing};
  for (TarReader reader{spool.file()}; const auto entry = reader.next();)
    check.add(*entry);

  destination.make_folders();
  const auto top = ensure_folder(destination.folder, destination.name);
  const auto draft = draft_name();
  for (TarReader reader{spool.file()}; const auto entry = reader.next();) {
    const bool is_folder = entry->kind == TarEntry::Kind::folder;
    auto folder = value_of(top.find_child("."));
    for (const auto& name : entry->names)
      if (is_folder || &name != &entry->names.back())
        folder = ensure_folder(folder, name);
    if (!is_folder)
      replace_entry(folder, entry->names.back(), draft, [&](const std::string& name) {
        write_entry(reader, *entry, top, folder, name);
      });
  }
  return check.total;
}

} // namespace roomhost

#include <roomhost/workspace/files/tar_writer.hpp>

#include <roomhost/messages/text.hpp>

#include <archive.h>
#include <archive_entry.h>

namespace roomhost {
namespace {

class TarWriter {
public:
  explicit TarWriter(Folder folder) {
    if (!archive_ || !entry_)
      throw std::bad_alloc{};
    // GNU's format takes a name as bytes, and any length and size.
    check(archive_write_set_format_gnutar(archive_.get()));
    check(archive_write_set_bytes_per_block(archive_.get(), 0));
    check(archive_write_open(archive_.get(), this, nullptr, collect, nullptr));
    enter(std::move(folder), "");
  }
  /// Or libarchive would fill the rest of the open entry with zeros.
  ~TarWriter() { abandoned_ = true; }

  std::string next() {
    while (output_.size() < transfer_piece_bytes && !levels_.empty())
      file_ ? add_bytes() : add_entry();
    return std::exchange(output_, {});
  }

private:
  struct Level {
    Folder folder;
    std::string path;
    std::vector<std::string> names;
    std::size_t next = 0;
  };

  static la_ssize_t collect(archive*, void* writer, const void* bytes, std::size_t size) {
    auto& self = *static_cast<TarWriter*>(writer);
    const bool added = !self.abandoned_ && result_of([&] {
      self.output_.append(static_cast<const char*>(bytes), size);
    });
    return added ? static_cast<la_ssize_t>(size) : -1;
  }

  void check(la_ssize_t status) const {
    if (status < ARCHIVE_WARN)
      throw_error({Errc::storage_failed, "the archive could not be made"});
  }

  void enter(Folder folder, std::string path) {
    if (levels_.size() > deepest_folder)
      throw_error({Errc::limit_exceeded, in_quotes(path) + " lies too deep"});
    auto names = value_of(folder.names());
    levels_.push_back({std::move(folder), std::move(path), std::move(names)});
  }

  void add_entry() {
    auto& level = levels_.back();
    if (level.next == level.names.size()) {
      levels_.pop_back();
      return check(levels_.empty() ? archive_write_close(archive_.get()) : ARCHIVE_OK);
    }
    const auto& name = level.names[level.next++];
    const auto path = level.path + name;
    const auto status = stat_of(level.folder, name);
    const auto mode = status ? status->st_mode : 0;
    if (S_ISREG(mode)) {
      file_ = open_plain_file(level.folder, name);
      if (!file_ && level.folder.has(name))
        throw_error({Errc::conflict, in_quotes(path) + " cannot be read"});
      if (file_)
        add_header(path, stat_of(file_));
    } else if (const auto target = S_ISLNK(mode) ? link_target(level.folder, name) : std::nullopt) {
      add_header(path, *status, target->c_str());
    } else if (auto child =
                   S_ISDIR(mode) ? if_found(level.folder.find_child(name)) : std::nullopt) {
      add_header(path, *status);
      enter(std::move(*child), path + '/');
    }
  }

  void add_header(const std::string& path, const FileStat& status, const char* target = nullptr) {
    offset_ = 0;
    size_ = S_ISREG(status.st_mode) ? status.st_size : 0;
    auto* entry = archive_entry_clear(entry_.get());
    archive_entry_copy_pathname(entry, path.c_str());
    archive_entry_set_mode(entry, status.st_mode & (S_IFMT | ACCESSPERMS));
    archive_entry_set_size(entry, static_cast<la_int64_t>(size_));
    archive_entry_set_mtime(entry, status.st_mtime, 0);
    archive_entry_copy_symlink(entry, target);
    check(archive_write_header(archive_.get(), entry));
  }

  /// A file that has shrunk meanwhile is filled up with zeros, as tar does.
  void add_bytes() {
    const auto wanted = std::min(size_ - offset_, transfer_piece_bytes);
    auto piece = read_bytes(file_, offset_, wanted);
    piece.resize(wanted);
    check(archive_write_data(archive_.get(), piece.data(), piece.size()));
    if (offset_ += wanted; offset_ == size_)
      file_ = {};
  }

  std::string output_;
  bool abandoned_ = false;
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_write_new(), archive_write_free};
  std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry_{archive_entry_new(),
                                                                  archive_entry_free};
  std::vector<Level> levels_;
  /// The one whose bytes come next.
  Descriptor file_;
  std::size_t offset_ = 0;
  std::size_t size_ = 0;
};

} // namespace

ByteSource tar_of(Folder folder) {
  return [writer = std::make_shared<TarWriter>(std::move(folder))] {
    return result_of([&] { return writer->next(); });
  };
}

} // namespace roomhost

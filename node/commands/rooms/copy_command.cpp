#include <roomhost/node/commands/rooms/copy_command.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/node/commands/rooms/printing.hpp>
#include <roomhost/transport/files/folder.hpp>
#include <roomhost/workspace/files/workspace_files.hpp>

#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/core.h>

namespace roomhost {
namespace {

constexpr const char* archive_type = "application/x-tar";

struct RoomPath {
  RoomId room;
  std::string path;

  std::string route() const {
    return fmt::format("/v1/rooms/{}/files/{}", room.value,
                       boost::urls::encode(path, boost::urls::unreserved_chars + '/'));
  }
  RoomPath inside(const std::string& name) const {
    return {room, std::filesystem::path{path} / name};
  }
};

std::optional<RoomPath> room_path_in(const std::string& argument) {
  const auto colon = argument.find(':');
  const RoomId room{argument.substr(0, colon)};
  if (colon == std::string::npos || !room.valid())
    return std::nullopt;
  const auto path =
      std::filesystem::path{argument.substr(colon + 1)}.relative_path().lexically_normal();
  return RoomPath{room, path == "." ? "" : path.native()};
}

/// What a room sends cannot lead outside it, just as what a client sends cannot leave a workspace.
Result<WorkspaceFiles> local_folder(const std::filesystem::path& folder) {
  RoomSettings settings;
  settings.limits.upload_bytes = settings.limits.archive_entries =
      std::numeric_limits<std::size_t>::max() / 2;
  return WorkspaceFiles::open({folder, std::make_shared<const RoomSettings>(std::move(settings))});
}

Result<std::string> stdin_piece() {
  std::string piece(256 * kib, '\0');
  piece.resize(std::fread(piece.data(), 1, piece.size(), stdin));
  return std::ferror(stdin) != 0 ? Result<std::string>{storage_error("read", "stdin", errno)}
                                 : piece;
}

Result<void> put_bytes(NodeClient& node, const RoomPath& to, const char* type, ByteSource bytes,
                       std::optional<std::size_t> length) {
  return quietly(
      node.ask({"PUT", to.route(), "", {{"Content-Type", type}}, std::move(bytes), length}));
}

bool is_room_folder(NodeClient& node, const RoomPath& path) {
  const auto listed = [](const std::string& type) {
    return type == "application/json" ? Result<void>{} : Error{};
  };
  return static_cast<bool>(node.download({"GET", path.route() + "?limit=1"}, listed,
                                         [](auto) { return Result<void>{}; }));
}

Result<void> copy_in(NodeClient& node, const std::string& source, const RoomPath& to) {
  constexpr const char* file_type = "application/octet-stream";
  if (source == "-")
    return put_bytes(node, to, file_type, stdin_piece, std::nullopt);
  std::error_code failure;
  const auto real = std::filesystem::canonical(source, failure);
  if (failure)
    return Error{Errc::invalid_request, storage_error("read", source, failure.value()).detail};
  const bool is_folder = is_directory(real, failure);
  const auto files = local_folder(is_folder ? real : real.parent_path());
  if (is_folder) {
    auto bytes = files ? files->archive("") : files.error();
    return bytes ? put_bytes(node, to, archive_type, std::move(*bytes), std::nullopt)
                 : bytes.error();
  }
  const auto file = files ? files->read(real.filename().native()) : files.error();
  if (!file)
    return file.error();
  const bool into_folder = to.path.empty() || to.path.ends_with('/') || is_room_folder(node, to);
  return put_bytes(node, into_folder ? to.inside(std::filesystem::path{source}.filename()) : to,
                   file_type, file->bytes(0, file->info.size), file->info.size);
}

/// Nothing here changes until all has arrived.
class Arrival {
public:
  Arrival(std::string destination, std::string name)
      : destination_{std::move(destination)}, name_{std::move(name)} {}

  Result<void> begin(const std::string& type) {
    unpacks_ = type == archive_type;
    std::error_code absent;
    auto path = weakly_canonical(std::filesystem::absolute(destination_, absent), absent);
    if (!unpacks_ && (destination_.ends_with('/') || is_directory(path, absent)))
      path /= name_;
    if (!unpacks_ && exists(path, absent) && !is_regular_file(path, absent))
      return Error{Errc::invalid_request,
                   printable(path.native()) + " is not a plain file; - is stdout"};
    name_ = path.filename();
    auto files = local_folder(unpacks_ ? path : path.parent_path());
    auto upload = files ? files->begin_upload() : files.error();
    if (!upload)
      return upload.error();
    files_ = std::move(*files);
    upload_ = std::move(*upload);
    return {};
  }

  Result<void> add(std::string_view piece) { return upload_->append(piece); }

  Result<void> finish() {
    return unpacks_ ? quietly(files_->unpack("", *upload_))
                    : quietly(files_->write(name_, *upload_));
  }

private:
  std::string destination_;
  std::string name_;
  bool unpacks_ = false;
  std::optional<WorkspaceFiles> files_;
  std::shared_ptr<Upload> upload_;
};

Result<void> copy_out(NodeClient& node, const RoomPath& from, const std::string& destination) {
  const NodeClient::Call call{"GET", from.route(), "", {{"Accept", archive_type}}};
  if (destination == "-")
    return node.download(call, nullptr, print_result);
  Arrival arrival{destination, std::filesystem::path{from.path}.filename()};
  const auto arrived = node.download(call, std::bind_front(&Arrival::begin, &arrival),
                                     std::bind_front(&Arrival::add, &arrival));
  return arrived ? arrival.finish() : arrived;
}

} // namespace

Result<void> copy_files(NodeClient& node, const std::string& source,
                        const std::string& destination) {
  const auto from = room_path_in(source);
  const auto to = room_path_in(destination);
  if (from.has_value() == to.has_value())
    return Error{Errc::invalid_request, "one of the two must be ROOM:PATH, and the other a path "
                                        "here; write ./ before one that has a colon"};
  return from ? copy_out(node, *from, destination) : copy_in(node, source, *to);
}

} // namespace roomhost

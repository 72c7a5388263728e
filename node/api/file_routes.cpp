#include <roomhost/node/api/routes.hpp>

#include <roomhost/messages/to_json.hpp>
#include <roomhost/node/api/conditions.hpp>
#include <roomhost/node/api/file_work.hpp>

#include <boost/algorithm/hex.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/core.h>

namespace roomhost::serve {
namespace {

constexpr std::string_view tar_type = "application/x-tar";

std::string percent_encoded(std::string_view name) {
  return boost::urls::encode(name, boost::urls::unreserved_chars);
}

JsonObject entry_json(const FileInfo& info) {
  constexpr auto types = std::to_array<std::string_view>({"file", "directory", "symlink", "other"});
  JsonObject out;
  out.add("name", info.name).add("type", types.at(static_cast<std::size_t>(info.type)));
  out.add("size", info.size).add("modifiedAt", rfc3339(info.modified_at));
  if (!is_utf8(info.name))
    out.add("encodedName", percent_encoded(info.name));
  return out;
}

/// A cursor is a name in hex, since that may be any bytes.
std::string cursor_after(const std::string& name) {
  return boost::algorithm::hex_lower(name);
}

std::optional<std::string> name_in_cursor(const std::string& cursor) {
  try {
    return boost::algorithm::unhex(cursor);
  } catch (const boost::algorithm::hex_decode_error&) {
    return std::nullopt;
  }
}

void send_page(httpd::Exchange& http, const FolderPage& page) {
  JsonArray entries;
  for (const auto& entry : page.entries)
    entries.add(entry_json(entry));
  JsonObject out;
  out.add("entries", entries);
  page.last.empty() ? out.add("next", JsonView{}) : out.add("next", cursor_after(page.last));
  http.respond_json(200, out.take());
}

void send_file(const Request& request, const OpenFile& file) {
  auto& http = *request.http;
  const auto& info = file.info;
  http.add_header("ETag", info.tag);
  if (!passes_if_match(http.header("If-Match"), info.tag))
    return http.refuse(
        {Errc::precondition_failed, "the file is not the version that the request names"});
  if (!passes_if_none_match(http.header("If-None-Match"), info.tag))
    return http.respond(304, {}, {});
  const auto range = range_of(http, info);
  if (range && range->size == 0) {
    http.add_header("Content-Range", fmt::format("bytes */{}", info.size));
    return http.refuse(
        bad_request(fmt::format("the range lies outside the file's {} bytes", info.size)), 416);
  }
  const auto [offset, size] = range.value_or(ByteRange{0, info.size});
  if (range)
    http.add_header("Content-Range",
                    fmt::format("bytes {}-{}/{}", offset, offset + size - 1, info.size));
  http.add_header("Accept-Ranges", "bytes");
  mark_as_download(http, info.name);
  http.open_download(range ? 206 : 200, "application/octet-stream", size);
  send_bytes(request, file.bytes(offset, size));
}

struct Archive {
  ByteSource bytes;
};
using Found = std::variant<OpenFile, FolderPage, Archive>;

template <class T>
Result<Found> as_found(Result<T> result) {
  return result ? Result<Found>{Found{std::move(*result)}} : result.error();
}

Result<void> check_put(const Request& request, bool unpacks) {
  const auto& http = *request.http;
  const auto encoding = to_lower(http.header("Content-Encoding"));
  if (!encoding.empty() && encoding != "identity" && !(unpacks && encoding == "gzip"))
    return bad_request("only a tar archive may have a Content-Encoding, which must be gzip");
  if (!http.header("Content-Range").empty())
    return bad_request("a file is written whole, so Content-Range is not taken");
  if (unpacks && !(http.header("If-Match").empty() && http.header("If-None-Match").empty()))
    return bad_request("If-Match and If-None-Match are for one file, and not for an archive");
  if (!unpacks && http.target().ends_with('/'))
    return bad_request(
        "the path names a folder; to unpack into it, send Content-Type: application/x-tar");
  return {};
}

/// The upload is let go of off the loop: freeing a large file takes a while.
template <class T, class Commit, class Answer>
void commit_upload(const Request& request, std::shared_ptr<Upload> upload, Commit commit,
                   Answer answer) {
  with_files<T>(
      request,
      [commit, held = std::make_shared<std::shared_ptr<Upload>>(std::move(upload))](
          const WorkspaceFiles& files) { return commit(files, *std::exchange(*held, nullptr)); },
      request.answering<T>(answer));
}

void write_upload(const Request& request, std::shared_ptr<Upload> upload) {
  commit_upload<WrittenFile>(
      request, std::move(upload),
      [path = request.argument, allows = precondition_of(*request.http)](
          const WorkspaceFiles& files, Upload& bytes) { return files.write(path, bytes, allows); },
      [](httpd::Exchange& http, const WrittenFile& written) {
        http.add_header("ETag", written.info.tag);
        http.respond_json(written.created ? 201 : 200, entry_json(written.info).take());
      });
}

void unpack_upload(const Request& request, std::shared_ptr<Upload> upload) {
  commit_upload<Unpacked>(
      request, std::move(upload),
      [path = request.argument](const WorkspaceFiles& files, Upload& bytes) {
        return files.unpack(path, bytes);
      },
      [](httpd::Exchange& http, const Unpacked& all) {
        http.respond_json(200,
                          JsonObject{}.add("entries", all.entries).add("bytes", all.bytes).take());
      });
}

} // namespace

void mark_as_download(httpd::Exchange& http, std::string_view name) {
  http.add_header("Content-Disposition",
                  "attachment; filename*=UTF-8''" + percent_encoded(printable(name)));
  http.add_header("Content-Security-Policy", "sandbox; default-src 'none'");
}

void get_file(Request& request) {
  const auto limit = request.limit(1000, 10'000);
  const auto after = name_in_cursor(request.query["cursor"]);
  if (!limit || !after)
    return request.http->refuse(limit ? bad_request("cursor must be a page's next")
                                      : limit.error());
  const auto find = [path = request.argument, as_archive = request.mentions("Accept", tar_type),
                     limit = *limit, after = *after](const WorkspaceFiles& files) -> Result<Found> {
    auto file = files.read(path);
    if (!file || file->info.type != FileType::directory)
      return as_found(std::move(file));
    if (!as_archive)
      return as_found(files.list(path, after, limit));
    auto bytes = files.archive(path);
    return bytes ? Result<Found>{Found{Archive{std::move(*bytes)}}} : bytes.error();
  };
  const auto answer = [request](httpd::Exchange& http, Found found) {
    if (const auto* file = std::get_if<OpenFile>(&found))
      return send_file(request, *file);
    if (const auto* page = std::get_if<FolderPage>(&found))
      return send_page(http, *page);
    const auto& path = request.argument;
    mark_as_download(http, (path.empty() ? request.room.value : path.substr(path.rfind('/') + 1)) +
                               ".tar");
    http.open_download(200, tar_type, std::nullopt);
    send_bytes(request, std::move(std::get<Archive>(found).bytes));
  };
  with_files<Found>(request, find, request.answering<Found>(answer));
}

void put_file(Request& request) {
  using Begun = std::shared_ptr<Upload>;
  const bool unpacks = request.mentions("Content-Type", tar_type);
  if (const auto valid = check_put(request, unpacks); !valid)
    return request.http->refuse(valid.error());
  const auto begin = [unpacks, path = request.argument, allows = precondition_of(*request.http),
                      size = whole_number(request.http->header("Content-Length"))](
                         const WorkspaceFiles& files) -> Result<Begun> {
    const auto writable = unpacks ? Result<void>{} : files.check_write(path, allows);
    auto upload = writable ? files.begin_upload() : writable.error();
    const auto fits = upload ? (*upload)->check_size(size.value_or(0)) : upload.error();
    return fits ? upload : fits.error();
  };
  const auto receive = [request, unpacks](httpd::Exchange&, Begun upload) {
    receive_bytes(request.node.file_pool, request.http, std::move(upload),
                  [request, unpacks](Begun whole) {
                    // The room may have gone while the body came.
                    if (request.grant.stop_requested())
                      return request.http->refuse(no_such_room(request.room));
                    (unpacks ? unpack_upload : write_upload)(request, std::move(whole));
                  });
  };
  with_files<Begun>(request, begin, request.answering<Begun>(receive));
}

void delete_file(Request& request) {
  const auto recursive = request.flag("recursive", false);
  if (!recursive)
    return request.http->refuse(recursive.error());
  with_files<void>(
      request,
      [path = request.argument, recursive = *recursive, allows = precondition_of(*request.http)](
          const WorkspaceFiles& files) { return files.remove(path, recursive, allows); },
      request.answering<void>([](httpd::Exchange& http) { http.respond(204, {}, {}); }));
}

} // namespace roomhost::serve

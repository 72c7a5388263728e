#include <roomhost/config/file/document_file.hpp>

#include <roomhost/config/file/root_keys.hpp>
#include <roomhost/config/file/toml.hpp>
#include <roomhost/config/server_list.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <cstdio>

namespace roomhost::config {
namespace {

/// Stops just past the limit, since a pipe or a device need never end.
Result<std::string> read_document_file(const std::filesystem::path& path) {
  const auto unreadable = [] {
    return Error{Errc::invalid_config, "cannot be read: " + std::generic_category().message(errno)};
  };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen(path.c_str(), "rbe"),
                                                             std::fclose};
  if (!file)
    return unreadable();
  std::string bytes;
  std::array<char, 16 * kib> block{};
  while (bytes.size() <= max_document_bytes && !std::feof(file.get())) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()))
      return unreadable();
  }
  return bytes;
}

bool path_exists(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

} // namespace

std::filesystem::path real_folder(const std::filesystem::path& folder) {
  std::error_code error;
  const auto absolute = std::filesystem::absolute(folder / ".", error);
  const auto real = std::filesystem::weakly_canonical(absolute, error);
  const auto path = error ? absolute.lexically_normal() : real;
  return path.has_filename() ? path : path.parent_path();
}

Result<Json> load_document(const std::filesystem::path& file) {
  const auto bytes = read_document_file(file);
  if (!bytes)
    return bytes.error();
  if (to_lower(file.extension().native()) == ".toml")
    return parse_toml(*bytes);
  auto document = parse_document(*bytes);
  if (!document && bytes->find("[mcp_servers") != std::string::npos)
    document.error().detail += " (a file is read as TOML only if its name ends in .toml)";
  return document ? with_servers_listed(std::move(*document)) : document;
}

void refuse_serverless(const Section& root) {
  const auto looked_for = fmt::format("no MCP servers found; looked for the root keys {}",
                                      fmt::join(server_list_keys, ", "));
  root.fail(looked_for + (root["projects"] ? ", and under projects for the workspace's folder"
                                           : ", and for servers at the root"));
}

FileContext context_of(const std::filesystem::path& file, const Environment& environment) {
  return {.file = real_folder(file.parent_path()) / file.filename(),
          .environment = environment,
          .read = read_document_file,
          .exists = path_exists};
}

std::string in_file(const std::filesystem::path& file, std::string_view detail) {
  return fmt::format("{}: {}", printable(file.native()), detail);
}

} // namespace roomhost::config

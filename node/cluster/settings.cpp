#include <roomhost/node/cluster/settings.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/storage/postgres/url.hpp>
#include <roomhost/transport/descriptor.hpp>
#include <roomhost/transport/files/paths.hpp>
#include <roomhost/transport/files/state_folder.hpp>

#include <fmt/core.h>

namespace roomhost::cluster {
namespace {

bool names_loopback(const std::string& host) {
  return host == "localhost" || host == "::1" ||
         (host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string::npos);
}

Result<HttpUrl> origin_in(std::string_view flag, std::string_view text, bool allow_plaintext) {
  auto url = HttpUrl::parse(trim(text));
  // It is not quoted, since it may hold a password.
  if (!url || url->target != "/" || !url->authorization.empty())
    return Error{
        Errc::invalid_config,
        fmt::format("{} takes URLs such as https://HOST:PORT, with no user or path", flag)};
  if (url->host == "0.0.0.0" || url->host == "::")
    return Error{Errc::invalid_config,
                 fmt::format("nobody can connect to {}: give {} an address that they can reach",
                             url->origin(), flag)};
  if (!url->secure && !names_loopback(url->host) && !allow_plaintext)
    return Error{Errc::invalid_config,
                 fmt::format("with {} {}, secrets would cross the network unencrypted. Use https, "
                             "or --allow-plaintext",
                             flag, url->origin())};
  return url;
}

Result<void> check_readable(std::initializer_list<std::string> files) {
  for (const auto& file : files)
    if (!file.empty() && ::access(file.c_str(), R_OK) != 0)
      return Error{Errc::invalid_config,
                   fmt::format("cannot read {}: {}", printable(file), system_message(errno))};
  return {};
}

} // namespace

Result<etcd::Settings> read_etcd_settings(const EtcdOptions& options,
                                          const Environment& environment, bool allow_plaintext) {
  etcd::Settings settings{.tls = {options.ca_file, options.certificate_file, options.key_file},
                          .user = options.user};
  for (std::size_t from = 0, comma = 0; comma != std::string::npos; from = comma + 1) {
    comma = options.urls.find(',', from);
    auto url = origin_in("--etcd", options.urls.substr(from, comma - from), allow_plaintext);
    if (!url)
      return url.error();
    settings.endpoints.push_back(std::move(*url));
  }
  if (auto files = check_readable({options.ca_file, options.certificate_file, options.key_file});
      !files)
    return files.error();
  if (options.user.empty())
    return settings;
  const auto password = environment.find(password_variable);
  if (password == environment.end())
    return Error{Errc::invalid_config,
                 fmt::format("--etcd-user needs its password in {}", password_variable)};
  settings.password = password->second;
  return settings;
}

Result<void> check_database_url(const std::string& url, bool allow_plaintext) {
  const auto destination = postgres::destination_of(url);
  if (!destination)
    return destination.error();
  const auto& hosts = destination->hosts;
  if (destination->requires_tls || allow_plaintext ||
      std::all_of(hosts.begin(), hosts.end(), names_loopback))
    return {};
  return Error{Errc::invalid_config,
               "with this --database, prompts could cross the network unencrypted. Add "
               "sslmode=verify-full to it, or use --allow-plaintext"};
}

Result<Settings> read_settings(const ClusterOptions& options, const Environment& environment,
                               const std::string& listening_at, bool allow_plaintext) {
  auto etcd = read_etcd_settings(options.etcd, environment, allow_plaintext);
  if (!etcd)
    return etcd.error();
  if (!options.database.empty())
    if (auto usable = check_database_url(options.database, allow_plaintext); !usable)
      return usable.error();
  const auto url = origin_in(
      "--advertise", options.advertise.empty() ? listening_at : options.advertise, allow_plaintext);
  if (auto usable = url ? check_readable({options.peer_ca_file}) : url.error(); !usable)
    return usable.error();
  return Settings{std::move(*etcd), url->origin(), options.peer_ca_file,
                  std::chrono::seconds{options.lease_seconds}};
}

Result<std::filesystem::path> open_rooms_folder(const std::string& flag) {
  auto folder = normal_path(std::filesystem::absolute(flag));
  if (auto opened = open_state_folder(folder); !opened)
    return opened.error();
  return folder;
}

} // namespace roomhost::cluster

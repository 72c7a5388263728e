#include <roomhost/node/commands/serve/serve_command.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/node/commands/room_config.hpp>
#include <roomhost/node/commands/serve/heap.hpp>
#include <roomhost/node/commands/serve/node.hpp>
#include <roomhost/node/commands/serve/process.hpp>
#include <roomhost/node/service/tokens.hpp>
#include <roomhost/storage/etcd/etcd_store.hpp>
#include <roomhost/storage/postgres/postgres_store.hpp>
#include <roomhost/storage/sqlite/sqlite_store.hpp>
#include <roomhost/transport/files/state_folder.hpp>
#include <roomhost/transport/system_world.hpp>

#include <boost/asio/io_context.hpp>

namespace roomhost::serve {
namespace {

Result<httpd::ServerOptions> server_options(const ServeOptions& options) {
  const std::string_view listen = options.listen;
  const auto colon = listen.rfind(':');
  auto host = listen.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']'))
    host = host.substr(1, host.size() - 2);
  const auto port = whole_number(listen.substr(colon + 1));
  if (colon == std::string_view::npos || host.empty() || !port || *port > 65535)
    return bad_request("--listen must be HOST:PORT, as in 127.0.0.1:7420, not " +
                       in_quotes(listen));
  return httpd::ServerOptions{std::string{host}, static_cast<std::uint16_t>(*port),
                              options.tls_certificate, options.tls_key, options.allow_plaintext};
}

LogLevel log_level_named(std::string_view name) {
  return name == "debug"   ? LogLevel::debug
         : name == "warn"  ? LogLevel::warn
         : name == "error" ? LogLevel::error
                           : LogLevel::info;
}

Result<std::shared_ptr<Store>> open_cluster_store(boost::asio::io_context& loop,
                                                  const ClusterOptions& options, NodeParts& parts) {
  if (!options.rooms_dir.empty()) {
    const auto shared = cluster::open_rooms_folder(options.rooms_dir);
    if (!shared)
      return shared.error();
    parts.rooms_dir = *shared;
  }
  parts.cluster_view = std::make_shared<etcd::ClusterView>(loop, parts.cluster.etcd);
  const auto turns_kept = parts.config.node.turns_kept;
  if (options.database.empty())
    return etcd::make_store(parts.cluster_view, turns_kept);
  parts.database = postgres::make_store(parts.cluster_view, options.database, turns_kept);
  return std::shared_ptr<Store>{parts.database};
}

/// What is wrong with the flags or the config is found before the state folder is touched.
Result<NodeParts> assemble(boost::asio::io_context& loop, const ServeOptions& options) {
  NodeParts parts;
  parts.environment = current_environment();
  parts.config_file = std::filesystem::absolute(options.config);
  parts.drain = std::chrono::seconds{options.drain_seconds};
  auto config = load_node_config(options.config, parts.environment);
  if (!config)
    return config.error();
  parts.config = std::move(*config);

  const auto address = server_options(options);
  auto server = address ? httpd::Server::listen(loop, *address) : address.error();
  if (!server)
    return server.error();
  parts.server = std::move(*server);
  parts.own_host = options.listen.substr(0, options.listen.rfind(':'));
  const bool clustered = !options.cluster.etcd.urls.empty();
  if (clustered) {
    auto settings = cluster::read_settings(options.cluster, parts.environment, parts.server->url(),
                                           options.allow_plaintext);
    if (!settings)
      return settings.error();
    parts.cluster = std::move(*settings);
  }

  const auto state = state_folder(options.state, parts.environment, "node");
  if (auto opened = state ? open_state_folder(*state) : state.error(); !opened)
    return opened.error();
  parts.rooms_dir = parts.state_dir = *state;
  auto store = clustered ? open_cluster_store(loop, options.cluster, parts)
                         : open_sqlite_store(loop, *state, parts.config.node.turns_kept);
  if (!store)
    return store.error();
  parts.store = std::move(*store);

  const auto token = admin_token(parts.environment, *state);
  if (!token)
    return token.error();
  parts.admin_hash = sha256_hex(*token);
  return parts;
}

} // namespace
} // namespace roomhost::serve

namespace roomhost {

ExitStatus serve_command(const ServeOptions& options) {
  if (auto prepared = serve::prepare_process(); !prepared)
    return fail_with(prepared.error());
  serve::return_memory_in_background();
  serve::Log log{options.log_format == "json" ? serve::LogFormat::json : serve::LogFormat::text,
                 serve::log_level_named(options.log_level)};
  boost::asio::io_context loop{1};
  auto parts = serve::assemble(loop, options);
  if (!parts)
    return fail_with(parts.error());
  const auto exporter = tracing::Exporter::from(parts->environment, log);
  parts->exporter = exporter.get();
  const auto outcome = serve::run_node(loop, std::move(*parts), log);
  if (outcome)
    return ExitStatus::done;
  log.note(serve::LogLevel::error, outcome.error().message());
  return exit_status_of(outcome.error());
}

} // namespace roomhost

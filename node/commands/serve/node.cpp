#include <roomhost/node/commands/serve/node.hpp>

#include <roomhost/actors/host_listener.hpp>
#include <roomhost/config/spec_check.hpp>
#include <roomhost/node/api/api.hpp>
#include <roomhost/node/api/mcp_endpoint.hpp>
#include <roomhost/node/cluster/cluster.hpp>
#include <roomhost/node/commands/serve/agent_limit.hpp>
#include <roomhost/node/commands/serve/process.hpp>
#include <roomhost/node/service/event_intake.hpp>
#include <roomhost/node/service/tokens.hpp>
#include <roomhost/node/webhooks/webhooks.hpp>
#include <roomhost/transport/oauth/sign_ins.hpp>
#include <roomhost/workspace/checkpoints/git_checkpoints.hpp>

#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <fmt/core.h>

namespace roomhost::serve {
namespace {

/// A few long unpackings or removals must leave threads for other rooms.
constexpr std::size_t file_threads = 8;

std::vector<std::filesystem::path> secret_folders(const NodeParts& parts) {
  if (parts.rooms_dir == parts.state_dir)
    return {parts.state_dir};
  return {parts.state_dir, parts.rooms_dir};
}

class Node final : HostListener {
public:
  Node(boost::asio::io_context& loop, NodeParts parts, Log& log)
      : loop_{loop}, parts_{std::move(parts)}, log_{log} {}

  Result<void> run() {
    services_.storage_health = [this] { return store_->health(); };
    // So that a copy of the store signs nothing. The nodes of a cluster may have different admin
    // tokens, and whoever reads their etcd has their keys anyway.
    if (!parts_.cluster_view)
      services_.signing_secret = parts_.admin_hash;
    services_.file_pool = std::make_shared<BlockingPool>(loop_, file_threads);
    services_.admit_workspace = [rules = rules_, lease = store_->lease()](const auto& workspace) {
      const auto held = check_lease(lease.get());
      return held ? rules->admit(workspace) : held;
    };
    configure(parts_.config);
    if (agent_limit_.agents > 0)
      log_.note(LogLevel::info, agent_limit_.note);
    intake_.watch(host_);
    const Handler<void> loaded = [this](const Result<void>& outcome) {
      outcome_ = outcome;
      if (outcome)
        open();
      else
        stop();
    };
    if (const auto storable = check_storable(parts_.config); !storable)
      loaded(storable);
    else if (parts_.cluster_view)
      join_cluster(loaded);
    else
      restore(loaded);
    while (!finished_)
      run_handlers();
    loop_.restart();
    for (sign_ins_->stop(); !sign_ins_->idle();)
      loop_.run_one();
    // What is still queued refers to this object.
    intake_.release_waiters();
    loop_.poll();
    cluster_.reset();
    // A host runs the loop while it ends. Late answers, and the events of a room that failed to
    // close, must still find the other members.
    owned_host_.reset();
    return outcome_;
  }

private:
  void run_handlers() {
    try {
      loop_.run();
    } catch (const std::bad_alloc&) {
      // If even this gets no memory, the node cannot go on.
      log_.note(LogLevel::error, "a piece of work was dropped for lack of memory");
    }
  }

  HostOptions host_options() {
    // A resolver command gets all the rest.
    auto environment = parts_.environment;
    environment.erase(token_variable);
    environment.erase(cluster::password_variable);
    if (parts_.database)
      environment.erase(cluster::database_password_variable);
    return {.state_dir = parts_.rooms_dir,
            .environment = std::move(environment),
            .ledger = store_,
            .max_live_generations = parts_.config.node.max_live_generations,
            .admit_workspace =
                [rules = rules_](const std::filesystem::path& workspace) {
                  return rules->admit(workspace);
                },
            .sign_ins = sign_ins_,
            .max_starting_agents = parts_.config.node.max_starting_agents,
            // The node knows which rooms are its own, and sweeps only those.
            .sweep_overlays = false,
            .listener = {std::shared_ptr<void>{}, static_cast<HostListener*>(this)},
            .max_live_agents = agent_limit_.agents,
            .checkpoints = git_checkpoints(parts_.config.node.turns_kept),
            .tracer = tracer()};
  }

  std::shared_ptr<const Tracer> tracer() const {
    return parts_.exporter != nullptr ? parts_.exporter->tracer() : nullptr;
  }

  SpanCounts span_counts() const {
    return parts_.exporter != nullptr ? parts_.exporter->counts() : SpanCounts{};
  }

  void on_room_busy(const RoomId& room) override {
    tell_cluster([room](auto& ownership) { ownership.on_busy(room); });
  }

  void on_room_idle(const RoomId& room, bool has_error) override {
    tell_cluster([room, has_error](auto& ownership) { ownership.on_idle(room, has_error); });
  }

  void tell_cluster(std::function<void(cluster::RoomOwnership&)> news) {
    if (parts_.cluster_view)
      post(loop_, [this, news = std::move(news)] {
        if (cluster_)
          news(cluster_->ownership());
      });
  }

  void on_host_failed(const Error& error) override {
    post(loop_, [this, error] {
      outcome_ = error;
      if (!services_.stopping)
        stop();
    });
  }

  std::shared_ptr<SignIns> make_sign_ins() {
    const auto& stated = parts_.config.node.public_url;
    const auto own = parts_.cluster_view ? parts_.cluster.url : parts_.server->url();
    const auto base = stated.empty() ? own : stated;
    return std::make_shared<SignIns>(loop_, parts_.rooms_dir, parts_.environment,
                                     SignInOptions{base + std::string{callback_path}});
  }

  Result<void> check_storable(const Config& config) {
    if (!config.node.webhooks.empty() && !store_->outbox())
      return needs_database(Errc::invalid_config, "node.webhooks");
    return rooms_.check_storable(config.settings);
  }

  void configure(const Config& config) {
    for (const auto& warning : config.warnings)
      log_.note(LogLevel::warn, warning);
    if (runs_unconfined(config.settings))
      log_.note(LogLevel::warn,
                "the config's agent has built-in tools and no sandbox: each room can read the "
                "others' files and the node's secrets. Set \"sandbox\": true");
    const auto& node = config.node;
    auto& server = *parts_.server;
    server.set_limits({node.max_connections, node.max_header_bytes, node.max_body_bytes,
                       node.request_timeout, node.idle_connection});
    api_.set_gate({node, parts_.own_host, server.loopback_only()});
    mcp_.set_limits(node.mcp_sessions_per_room, node.mcp_session_idle);
    webhooks_.configure(node.webhooks);
    rules_->set_root(config.workspace_root);
    services_.workspace_root = config.workspace_root;
    rooms_.set_defaults({std::make_shared<const RoomSettings>(config.settings),
                         parts_.config_file.parent_path(), node.max_rooms, config.workspace_root});
  }

  void record(const Event& event) {
    log_.record(event);
    metrics_.record(event);
    if (cluster_)
      cluster_->observe(event);
  }

  void restore(const Handler<void>& done) {
    store_->load_rooms([this, done](Result<std::vector<StoredRoom>> stored) {
      if (!stored)
        return done(stored.error());
      rooms_.restore(std::move(*stored));
      const auto is_ours = [this](const RoomId& room) { return rooms_.find(room) != nullptr; };
      for (const auto& failure : sweep_overlays(parts_.state_dir, is_ours))
        log_.note(LogLevel::warn, failure.message());
      recover(done);
    });
  }

  /// Before it listens, so that no client reads a turn or a rewind that the last node left half
  /// done.
  void recover(const Handler<void>& done) {
    store_->rooms_with_open_turns([this, done](Result<std::vector<RoomId>> open) {
      for (auto& room : rooms_with_unfinished_changes(parts_.rooms_dir))
        if (open && rooms_.find(room) && std::ranges::count(*open, room) == 0)
          open->push_back(std::move(room));
      if (!open || open->empty())
        return done(open ? Result<void>{} : open.error());
      const auto left = std::make_shared<std::size_t>(open->size());
      for (const auto& room : *open)
        rooms_.recover(room, [this, room, left, done](const Result<void>& recovered) {
          if (!recovered)
            log_.note(LogLevel::warn,
                      "its turns are not yet recovered: " + recovered.error().message(), room);
          if (--*left == 0)
            done({});
        });
    });
  }

  void join_cluster(const Handler<void>& done) {
    if (parts_.rooms_dir == parts_.state_dir)
      log_.note(LogLevel::warn,
                "conversations are in the state folder: unless all nodes share it, a room that "
                "moves loses its own. Give them all one --rooms-dir");
    cluster_ = std::make_unique<cluster::Cluster>(cluster::Cluster::Parts{
        loop_, services_, api_, changes_, log_, *parts_.cluster_view, parts_.cluster,
        parts_.config.node.max_live_generations, parts_.database.get()});
    cluster_->join(done);
  }

  void open() {
    parts_.server->serve(
        {[this](const httpd::ExchangePtr& http) {
           cluster_ ? cluster_->take(http) : api_.take(http);
         },
         [this](std::size_t route, unsigned status, std::chrono::nanoseconds took) {
           metrics_.record_response(route, status, took);
         },
         [this](const Error& trouble) { log_.note(LogLevel::error, trouble.message()); }, nullptr,
         is_upload, tracer()});
    await_signal();
    take_signals();
    const auto url = parts_.server->url();
    log_.note(LogLevel::info, fmt::format("serving {} on {} (rooms: {}); the admin token is in {}",
                                          parts_.state_dir.string(), url, rooms_.size(),
                                          parts_.environment.contains(token_variable)
                                              ? token_variable
                                              : (parts_.state_dir / "token").string()));
    std::fputs(fmt::format("listening on {}\n", url).c_str(), stdout);
    std::fflush(stdout);
  }

  void await_signal() {
    signals_.async_wait([this](boost::system::error_code cancelled, int number) {
      if (cancelled)
        return;
      await_signal();
      if (number == SIGHUP)
        reload();
      else if (services_.stopping)
        hurry();
      else
        stop();
    });
  }

  void hurry() {
    host_.shutdown(Millis{0}, [](const Result<void>&) {});
    if (cluster_)
      cluster_->hurry();
  }

  void reload() {
    if (services_.stopping)
      return;
    if (auto renewed = parts_.server->reload_certificate(); !renewed)
      log_.note(LogLevel::error, "kept the old certificate: " + renewed.error().message());
    auto config = load_node_config(parts_.config_file, parts_.environment);
    if (const auto storable = config ? check_storable(*config) : Result<void>{}; !storable)
      config = storable.error();
    metrics_.record_reload(static_cast<bool>(config));
    if (!config)
      return log_.note(LogLevel::error, "kept the old config: " + config.error().message());
    if (config->node.max_live_generations != parts_.config.node.max_live_generations ||
        config->node.max_live_agents != parts_.config.node.max_live_agents ||
        config->node.live_agents_by_memory != parts_.config.node.live_agents_by_memory ||
        config->node.max_starting_agents != parts_.config.node.max_starting_agents ||
        config->node.turns_kept != parts_.config.node.turns_kept ||
        config->node.public_url != parts_.config.node.public_url)
      log_.note(LogLevel::warn,
                "node.maxLiveAgents, node.maxLiveGenerations, node.maxStartingAgents, "
                "node.turnsKept and node.publicUrl change only with a restart");
    configure(*config);
    log_.note(LogLevel::info, "config reloaded");
  }

  /// The node listens until the end, so that turns can still be followed, answered and cancelled.
  void stop() {
    services_.stopping = true;
    log_.note(LogLevel::info,
              fmt::format("stopping; active turns have {} ms", parts_.drain.count()));
    const auto after_both = [this, awaited = std::make_shared<int>(2)] {
      if (--*awaited == 0)
        turns_.when_confirmed([this] { store_outcomes(); });
    };
    changes_.close(after_both);
    host_.shutdown(parts_.drain, [this, after_both](const Result<void>& closed) {
      if (outcome_)
        outcome_ = closed;
      after_both();
    });
    if (cluster_)
      cluster_->hand_over();
  }

  void store_outcomes() {
    store_->retry([this](std::size_t left) {
      if (left > 0)
        log_.note(LogLevel::error,
                  fmt::format("the outcomes of some turns could not be stored, and they will read "
                              "as failed (turns: {})",
                              left));
      webhooks_.close([this] {
        cluster_ ? cluster_->finish_requests(parts_.drain, [this] { close(); }) : close();
      });
    });
  }

  void close() {
    mcp_.end_all();
    parts_.server->close(
        [this] { cluster_ ? cluster_->leave(bool{outcome_}, [this] { finish(); }) : finish(); });
  }

  void finish() {
    log_.note(LogLevel::info, "stopped");
    signals_.cancel();
    finished_ = true;
    loop_.stop();
  }

  boost::asio::io_context& loop_;
  NodeParts parts_;
  Log& log_;
  AgentLimit agent_limit_ = agent_limit(parts_.config);
  Metrics metrics_{Api::labels()};
  boost::asio::signal_set signals_{loop_, SIGTERM, SIGINT, SIGHUP};
  std::shared_ptr<WorkspaceRules> rules_ = std::make_shared<WorkspaceRules>(secret_folders(parts_));
  std::shared_ptr<SignIns> sign_ins_ = make_sign_ins();
  std::shared_ptr<RetryingStore> store_ =
      std::make_shared<RetryingStore>(loop_, parts_.store, RetryingStore::Bounds{});
  EventIntake intake_{loop_, [this](const Event& event) { record(event); }};
  /// The host takes it.
  std::unique_ptr<HostEngine> engine_ = parts_.make_engine(host_options(), &loop_, nullptr);
  Webhooks webhooks_{{loop_, engine_->host()->home_system(), store_->outbox(), log_, metrics_}};
  std::unique_ptr<Host> owned_host_ = std::make_unique<Host>(std::move(engine_));
  Host& host_ = *owned_host_;
  ChangeQueue changes_{loop_, log_};
  Rooms rooms_{{loop_, host_, *store_, changes_, *rules_, log_, parts_.rooms_dir}};
  TurnHistory turns_{host_, *store_};
  McpEndpoint mcp_{loop_};
  Services services_{loop_,
                     host_,
                     rooms_,
                     turns_,
                     mcp_,
                     *sign_ins_,
                     intake_,
                     *store_->usage(),
                     log_,
                     [this](const StartQueueStatus& starts) {
                       return metrics_.render({rooms_.size(), parts_.server->connections(),
                                               mcp_.sessions(), starts, webhooks_.pending(),
                                               span_counts()});
                     }};
  Api api_{services_, log_, parts_.admin_hash};
  std::unique_ptr<cluster::Cluster> cluster_;
  Result<void> outcome_;
  bool finished_ = false;
};

} // namespace

Result<Config> load_node_config(const std::filesystem::path& file, const Environment& environment) {
  if (const auto key = environment.find(sign_in_key_variable); key != environment.end())
    if (auto checked = check_sign_in_key(key->second); !checked)
      return checked.error();
  auto config = load_config(file, environment);
  if (config)
    if (auto checked = check_settings(config->settings); !checked)
      return checked.error();
  return config;
}

Result<void> run_node(boost::asio::io_context& loop, NodeParts parts, Log& log) {
  return Node{loop, std::move(parts), log}.run();
}

} // namespace roomhost::serve

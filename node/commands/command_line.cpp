#include <roomhost/node/commands/commands.hpp>

#include <roomhost/agents/kinds.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/version.hpp>
#include <roomhost/node/commands/migrate_command.hpp>
#include <roomhost/node/commands/rooms/rooms_command.hpp>
#include <roomhost/node/commands/serve/serve_command.hpp>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/core.h>

namespace roomhost {
namespace {

/// The command that the arguments chose, with its options.
using ChosenCommand = std::function<ExitStatus()>;

/// Adds a command, and returns it with the options for its flags to fill.
template <class Options>
std::pair<CLI::App&, Options&> add_command(CLI::App& app, ChosenCommand& chosen, std::string name,
                                           std::string summary,
                                           ExitStatus (*command)(const Options&)) {
  const auto options = std::make_shared<Options>();
  auto& parser = *app.add_subcommand(std::move(name), std::move(summary));
  parser.callback([&chosen, command, options] { chosen = [=] { return command(*options); }; });
  return {parser, *options};
}

/// An empty value is more likely an unset shell variable than a wish for the default.
CLI::Option* add_text(CLI::App& parser, std::string flag, std::string kind, std::string& value,
                      std::string help) {
  return parser.add_option(std::move(flag), value, std::move(help))
      ->type_name(std::move(kind))
      ->check([](const std::string& text) { return text.empty() ? "it is empty" : ""; });
}

template <class Number>
CLI::Option* add_number(CLI::App& parser, std::string flag, std::string kind, Number& value,
                        std::int64_t least, std::string help) {
  return parser.add_option(std::move(flag), value, std::move(help))
      ->type_name(std::move(kind))
      ->check(CLI::Range(least, std::numeric_limits<std::int64_t>::max()).description(""));
}

void add_room_flags(CLI::App& parser, RoomOptions& room) {
  add_text(parser, "--config", "FILE", room.config,
           "roomhost's config or another MCP client's (default: roomhost.json)");
  add_text(parser, "--workspace", "DIR", room.workspace,
           "The room's folder (default: the current one)");
  add_text(parser, "--state", "DIR", room.state,
           "Holds conversations and sign-ins (default: under $XDG_STATE_HOME)");
}

void add_run(CLI::App& app, ChosenCommand& chosen) {
  auto [parser, options] = add_command(
      app, chosen, "run", "Give the agent one prompt, and stream its answer", run_command);
  add_text(parser, "PROMPT", "", options.prompt, "The prompt, or - to read it from stdin")
      ->required();
  add_text(parser, "--model", "MODEL", options.model,
           "PROVIDER/MODEL, in place of the config's agent.model");
  parser.add_flag("--continue", options.resume, "Go on with this workspace's conversation");
  parser.add_flag("--json", options.json, "Print the room's events, one a line");
  add_room_flags(parser, options.room);
}

void add_tools(CLI::App& app, ChosenCommand& chosen) {
  auto [parser, options] =
      add_command(app, chosen, "tools", "List the room's tools", tools_command);
  parser.add_flag("--json", options.json, "Print a JSON array, with each tool's schema");
  add_room_flags(parser, options.room);
}

void add_call(CLI::App& app, ChosenCommand& chosen) {
  auto [parser, options] = add_command(app, chosen, "call", "Call one tool", call_command);
  add_text(parser, "NAME", "", options.tool, "The tool, as `roomhost tools` names it")->required();
  add_text(parser, "JSON", "", options.arguments,
           "Its arguments as an object, or - to read them from stdin");
  parser.add_flag("--json", options.json, "Print the whole MCP result");
  add_room_flags(parser, options.room);
}

void add_stdio(CLI::App& app, ChosenCommand& chosen) {
  auto [parser, options] = add_command(
      app, chosen, "stdio", "Serve the room's tools as one MCP server on stdio", stdio_command);
  add_room_flags(parser, options);
}

void add_login(CLI::App& app, ChosenCommand& chosen) {
  auto [parser, options] =
      add_command(app, chosen, "login", "Sign this workspace in to a remote server", login_command);
  add_text(parser, "SERVER", "", options.server, "The server, as the config names it")->required();
  add_room_flags(parser, options.room);
}

void add_check(CLI::App& app, ChosenCommand& chosen) {
  auto [parser, options] =
      add_command(app, chosen, "check", "Validate the config, and start nothing", check_command);
  add_room_flags(parser, options);
}

/// Returns `--etcd` itself.
CLI::Option* add_etcd_flags(CLI::App& parser, EtcdOptions& etcd) {
  auto* urls =
      add_text(parser, "--etcd", "URL,...", etcd.urls, "The members of the cluster's etcd");
  add_text(parser, "--etcd-ca", "FILE", etcd.ca_file, "The authority of their certificates")
      ->needs(urls);
  auto* certificate = add_text(parser, "--etcd-cert", "FILE", etcd.certificate_file,
                               "A PEM certificate to show them");
  auto* key = add_text(parser, "--etcd-key", "FILE", etcd.key_file, "Its PEM key");
  certificate->needs(urls, key);
  key->needs(certificate);
  add_text(parser, "--etcd-user", "NAME", etcd.user,
           "A user of etcd, whose password is in $ROOMHOST_ETCD_PASSWORD")
      ->needs(urls);
  return urls;
}

CLI::Option* add_database_flag(CLI::App& parser, std::string& url) {
  return add_text(parser, "--database", "URL", url,
                  "The cluster's PostgreSQL, whose password is in $PGPASSWORD");
}

void add_cluster_flags(CLI::App& parser, ClusterOptions& cluster) {
  auto* etcd = add_etcd_flags(parser, cluster.etcd);
  add_database_flag(parser, cluster.database)->needs(etcd);
  add_text(parser, "--advertise", "URL", cluster.advertise,
           "Where other nodes reach this one (default: where it listens)")
      ->needs(etcd);
  add_text(parser, "--peer-ca", "FILE", cluster.peer_ca_file,
           "The authority of the nodes' certificates")
      ->needs(etcd);
  add_text(parser, "--rooms-dir", "DIR", cluster.rooms_dir,
           "A folder for conversations that all nodes mount")
      ->needs(etcd);
  parser
      .add_option("--lease", cluster.lease_seconds,
                  "How long a silent node keeps its rooms (default: 10)")
      ->type_name("SECONDS")
      ->check(CLI::Range(1, 3600).description(""))
      ->needs(etcd);
}

void add_migrate(CLI::App& app, ChosenCommand& chosen) {
  auto [parser, options] = add_command(
      app, chosen, "migrate", "Copy a stopped node's rooms into a cluster", migrate_command);
  auto* state = add_text(parser, "--state", "DIR", options.state,
                         "The node's state folder (default: under $XDG_STATE_HOME)");
  state->needs(add_text(parser, "--rooms-dir", "DIR", options.rooms_dir,
                        "The cluster's folder for conversations"));
  add_etcd_flags(parser, options.etcd)->required();
  add_database_flag(parser, options.database);
  parser.footer("With --database and no --rooms-dir, it copies only the turns that etcd has.");
  parser.add_flag("--allow-plaintext", options.allow_plaintext, "Go beyond loopback without TLS");
}

void add_install(CLI::App& app, ChosenCommand& chosen) {
  auto [parser, options] = add_command(
      app, chosen, "install", "Install the tested version of an agent with npm", install_command);
  std::vector<std::string> names;
  for (const auto& kind : agent_kinds())
    if (!kind.program.empty())
      names.emplace_back(kind.name);
  add_text(parser, "AGENT", "", options.agent, "Which one: " + join(names, ", "))
      ->required()
      ->check(CLI::IsMember(names).description(""));
  add_text(parser, "--prefix", "DIR", options.prefix,
           "Where (default: $ROOMHOST_PREFIX, or $XDG_DATA_HOME/roomhost)");
}

void add_init(CLI::App& app, ChosenCommand& chosen) {
  auto [parser, options] = add_command(
      app, chosen, "init", "Write a first config, with the MCP servers you have", init_command);
  auto* from = add_text(parser, "--from", "FILE", options.from,
                        "Another MCP client's config (default: the one in this folder)");
  auto* model = add_text(parser, "--model", "MODEL", options.model,
                         "PROVIDER/MODEL (default: by the provider key that is set)");
  const auto kinds = agent_kind_names();
  const std::vector<std::string> names{kinds.begin(), kinds.end()};
  auto* agent = add_text(parser, "--agent", "KIND", options.agent, "One of " + join(names, ", "))
                    ->check(CLI::IsMember(names).description(""));
  auto* config = add_text(parser, "--config", "FILE", options.config,
                          "The file to write (default: roomhost.json)");
  parser.add_flag("--schema", options.prints_schema, "Only print the config's JSON Schema")
      ->excludes(from, model, agent, config);
}

void add_doctor(CLI::App& app, ChosenCommand& chosen) {
  auto [parser, options] = add_command(
      app, chosen, "doctor", "Try the agent and each server, and say what to mend", doctor_command);
  add_room_flags(parser, options);
}

void add_serve(CLI::App& app, ChosenCommand& chosen) {
  auto [parser, options] =
      add_command(app, chosen, "serve", "Run a node: many rooms behind an HTTP API", serve_command);
  add_text(parser, "--config", "FILE", options.config,
           "Every room's defaults, and the node's limits (default: roomhost.json)");
  add_text(parser, "--listen", "HOST:PORT", options.listen,
           "Port 0 picks a free one (default: 127.0.0.1:7420)");
  add_text(parser, "--state", "DIR", options.state,
           "Where the node keeps its rooms (default: under $XDG_STATE_HOME)");
  parser
      .add_option("--drain", options.drain_seconds,
                  "How long active turns get after SIGTERM (default: 0)")
      ->type_name("SECONDS")
      ->check(CLI::Range(0, 86'400).description(""));
  auto* certificate =
      add_text(parser, "--tls-cert", "FILE", options.tls_certificate, "A PEM certificate chain");
  auto* key = add_text(parser, "--tls-key", "FILE", options.tls_key, "Its PEM key");
  certificate->needs(key);
  key->needs(certificate);
  parser.add_flag("--allow-plaintext", options.allow_plaintext, "Go beyond loopback without TLS");
  add_text(parser, "--log-format", "FORMAT", options.log_format, "text (the default) or json")
      ->check(CLI::IsMember({"text", "json"}).description(""));
  add_text(parser, "--log-level", "LEVEL", options.log_level,
           "debug, info (the default), warn or error")
      ->check(CLI::IsMember({"debug", "info", "warn", "error"}).description(""));
  add_cluster_flags(parser, options.cluster);
}

void add_usage_flags(CLI::App& parser, RoomsOptions& options) {
  for (auto* flag :
       {add_text(parser, "--by", "KEY", options.group_by, "Group by room, model, day or a label"),
        add_text(parser, "--since", "TIME", options.since, "From this date or RFC 3339 time"),
        add_text(parser, "--until", "TIME", options.until, "Up to this one, which is left out")})
    flag->excludes(parser.get_option("ID"));
  parser.add_flag("--json", options.json, "Print JSON");
}

void add_copy_flags(CLI::App& parser, RoomsOptions& options) {
  add_text(parser, "FROM", "", options.source, "ROOM:PATH, a path here, or - for stdin")
      ->required();
  add_text(parser, "TO", "", options.destination, "ROOM:PATH, a path here, or - for stdout")
      ->required();
  parser.footer("What is in a folder goes into TO, beside what is there.");
}

void add_diff_flags(CLI::App& parser, RoomsOptions& options) {
  auto* from = add_number(parser, "--from", "N", options.from_turn, 0,
                          "Since the end of that turn (default: 0, before the first)");
  auto* to = add_number(parser, "--to", "N", options.to_turn, 0,
                        "Up to the end of that turn (default: now)");
  add_number(parser, "--turn", "N", options.turn, 1, "What that turn changed")->excludes(from, to);
  parser.add_flag("--stat", options.only_names, "Print only the files and their counts of lines");
  parser.add_flag("--json", options.json, "Print JSON");
}

void add_rewind_flags(CLI::App& parser, RoomsOptions& options) {
  auto* turn =
      add_number(parser, "--turn", "N", options.to_turn, 0, "That turn; 0 is before the first");
  add_text(parser, "--undo", "UNDO", options.undo, "What an earlier rewind printed")
      ->excludes(turn);
  auto* files = parser.add_flag("--no-files", options.keeps_files, "Leave the files as they are");
  parser
      .add_flag("--no-conversation", options.keeps_conversation, "Leave the conversation as it is")
      ->excludes(files);
}

void add_fork_flags(CLI::App& parser, RoomsOptions& options) {
  add_text(parser, "NEW_ID", "", options.new_room, "The new room")->required();
  add_text(parser, "--workspace", "DIR", options.workspace,
           "Its folder on the node, empty or absent")
      ->required();
  add_number(parser, "--turn", "N", options.to_turn, 0, "That turn (default: the last)");
  add_text(parser, "--spec", "SPEC", options.text,
           "What differs: a file, JSON text, or - for stdin");
}

void add_rooms(CLI::App& app, ChosenCommand& chosen) {
  auto [parser, options] =
      add_command(app, chosen, "rooms", "Work with the rooms of a running node", rooms_command);
  auto& node = options.node;
  add_text(parser, "--url", "URL", node.url,
           "The node (default: $ROOMHOST_URL, or http://127.0.0.1:7420)");
  add_text(parser, "--token-file", "FILE", node.token_file, "Its token (default: $ROOMHOST_TOKEN)");
  add_text(parser, "--state", "DIR", node.state, "The node's state folder, to read its token from");
  add_text(parser, "--ca-file", "FILE", node.ca_file, "The authority of the node's certificate");
  parser.require_subcommand(1);
  parser.footer("Each command also takes the options of `roomhost rooms`.");

  const auto add = [rooms = &parser, chose = &options](RoomsAction action, std::string name,
                                                       std::string summary) -> CLI::App& {
    auto& command = *rooms->add_subcommand(std::move(name), std::move(summary))->fallthrough();
    command.callback([chose, action] { chose->action = action; });
    if (action != RoomsAction::list && action != RoomsAction::copy)
      add_text(command, "ID", "", chose->room, "The room")
          ->required(action != RoomsAction::events && action != RoomsAction::usage);
    return command;
  };
  auto& list = add(RoomsAction::list, "list", "List the rooms");
  list.add_option("--label", options.labels, "Only those with this label; it may be repeated")
      ->type_name("NAME:VALUE")
      ->allow_extra_args(false);
  list.add_flag("--json", options.json, "Print JSON");
  add(RoomsAction::show, "show", "Print a room's status")
      .add_flag("--spec", options.spec, "Print its spec, with secrets masked");
  auto& put = add(RoomsAction::put, "put", "Create a room, or replace its spec");
  auto* spec = add_text(put, "SPEC", "", options.text, "A file, JSON text, or - for stdin");
  add_text(put, "--workspace", "DIR", options.workspace, "A spec of only this folder on the node")
      ->excludes(spec);
  put.add_flag("--if-new", options.only_if_new, "Fail if the room exists");
  put.add_flag("--keep-secrets", options.keep_secrets,
               "Keep each stored secret that SPEC has as `show --spec` masks it");
  auto& prompt = add(RoomsAction::prompt, "prompt", "Run a turn, and stream its answer");
  add_text(prompt, "PROMPT", "", options.text, "The prompt, or - to read it from stdin")
      ->required();
  prompt.add_flag("--json", options.json, "Print the turn's events, one a line");
  auto& steer = add(RoomsAction::steer, "steer", "Give the running turn more words");
  add_text(steer, "PROMPT", "", options.text, "The words, or - to read them from stdin")
      ->required();
  add_number(steer, "--turn", "N", options.turn, 1, "Only if it is this turn that runs");
  auto& log = add(RoomsAction::log, "log", "Print a room's journal");
  log.add_flag("--follow", options.follow, "Go on with new entries, also across restarts");
  add_number(log, "--after", "SEQ", options.after_seq, 0, "Start after that entry");
  add_number(log, "--turn", "N", options.turn, 1, "Only that turn's entries");
  log.add_flag("--json", options.json, "Print the entries as they are, one a line");
  add_usage_flags(add(RoomsAction::usage, "usage", "Print a room's usage, or that of all rooms"),
                  options);
  add_copy_flags(add(RoomsAction::copy, "cp", "Copy a file or a folder into or out of a room"),
                 options);
  add_diff_flags(add(RoomsAction::diff, "diff", "Print what has changed in a room's files"),
                 options);
  add_rewind_flags(add(RoomsAction::rewind, "rewind", "Put a room back to the end of a turn"),
                   options);
  add_fork_flags(add(RoomsAction::fork, "fork", "Make a new room from the end of a turn"), options);
  add(RoomsAction::cancel, "cancel", "Cancel the active turn");
  add(RoomsAction::retire, "retire", "End a room's processes and connections")
      .add_flag("--drain", options.drain, "Let its work finish first");
  add(RoomsAction::token, "token", "Replace a room's token");
  auto& grant = add(RoomsAction::grant, "grant", "Make a token with only some of a room's rights");
  grant.add_option("SCOPES", options.scopes, "Of read, prompt, answer, tools and files")
      ->type_name("")
      ->delimiter(',')
      ->required();
  add_number(grant, "--expires-in", "MS", options.expires_in_ms, 1, "Its life (default: an hour)");
  add(RoomsAction::erase, "delete", "Erase a room with its turns and its conversation");
  add_text(add(RoomsAction::events, "events", "Follow one room's events, or every room's"),
           "--after", "EVENT_ID", options.after, "Start after that event; 0 for all that is kept");
}

ExitStatus bad_usage(const CLI::App& app, std::string_view problem) {
  std::string command = "roomhost";
  for (const auto* parser = &app; !parser->get_subcommands().empty();) {
    parser = parser->get_subcommands().front();
    command += ' ' + parser->get_name();
  }
  return fail_with({Errc::invalid_request, fmt::format("{} (see `{} --help`)", problem, command)});
}

} // namespace

ExitStatus run_command_line(int argc, const char* const* argv) {
  CLI::App app{"Runs a coding agent in a room with its own MCP servers and credentials.",
               "roomhost"};
  app.set_version_flag("--version", fmt::format("roomhost {}", version()));
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(22);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.get_formatter()->label("Positionals", "Arguments");
  app.group("Commands");

  ChosenCommand chosen;
  for (const auto add : {add_install, add_init, add_doctor, add_run, add_tools, add_call, add_stdio,
                         add_login, add_check, add_serve, add_rooms, add_migrate})
    add(app, chosen);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    return ExitStatus::done;
  } catch (const CLI::ParseError& problem) {
    return bad_usage(app, problem.what());
  }
  return chosen ? chosen() : bad_usage(app, "a command is required");
}

} // namespace roomhost

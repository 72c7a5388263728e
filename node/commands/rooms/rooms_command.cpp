#include <roomhost/node/commands/rooms/rooms_command.hpp>

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/node/commands/console.hpp>
#include <roomhost/node/commands/input.hpp>
#include <roomhost/node/commands/questioner.hpp>
#include <roomhost/node/commands/rooms/checkpoint_commands.hpp>
#include <roomhost/node/commands/rooms/copy_command.hpp>
#include <roomhost/node/commands/rooms/entry_text.hpp>
#include <roomhost/node/commands/rooms/journal_reader.hpp>
#include <roomhost/node/commands/rooms/printing.hpp>
#include <roomhost/node/commands/rooms/usage_table.hpp>
#include <roomhost/transport/descriptor.hpp>
#include <roomhost/transport/system_world.hpp>

#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/core.h>

#include <fstream>
#include <iostream>

namespace roomhost {
namespace {

constexpr std::size_t most_input_bytes = 256 * mib;

std::string query_parameter(std::string_view name, std::string_view value) {
  return fmt::format("{}={}", name, boost::urls::encode(value, boost::urls::unreserved_chars));
}

Result<std::string> given_spec(const RoomsOptions& options) {
  if (options.text == "-" || trim(options.text).starts_with('{'))
    return argument_or_stdin(options.text, most_input_bytes);
  std::ifstream file{options.text, std::ios::binary};
  std::string text;
  if (!std::getline(file, text, '\0') && !file.eof())
    return Error{
        Errc::invalid_request,
        fmt::format("cannot read the spec {}: {}", in_quotes(options.text), system_message(errno))};
  return text;
}

Result<std::string> spec_text(const RoomsOptions& options) {
  if (!options.workspace.empty())
    return JsonObject{}.add("workspace", options.workspace).take();
  if (options.text.empty())
    return Error{Errc::invalid_request, "give a SPEC, or --workspace"};
  return given_spec(options);
}

/// With no terminal to ask, it is refused.
std::string answer_from_user(JsonView question) {
  std::vector<std::string> options;
  for (const auto& option : question["options"].elements())
    options.push_back(option.string());
  const auto choices = options.empty() ? "" : " [" + join(options, " / ") + "]";
  std::cerr << '\n'
            << terminal_text(
                   approval_text(question["title"].string(), question["tool"]["arguments"]) +
                   choices);
  for (std::string line; ::isatty(STDIN_FILENO) != 0 && std::cerr << "\n> " &&
                         std::getline(std::cin, line) && !line.empty();)
    if (options.empty() || std::find(options.begin(), options.end(), line) != options.end())
      return JsonObject{}.add("value", line).take();
  std::cerr << " (refused)\n";
  return R"({"cancelled":true})";
}

class RoomsCommand {
public:
  RoomsCommand(const RoomsOptions& options, NodeClient& node)
      : options_{options}, node_{node}, room_{"/v1/rooms/" + options.room} {}

  Result<void> run() {
    switch (options_.action) {
    case RoomsAction::list:
      return list();
    case RoomsAction::show:
      return print_json_line(node_.ask({"GET", options_.spec ? room_ + "/spec" : room_}));
    case RoomsAction::put:
      return put();
    case RoomsAction::prompt:
      return prompt();
    case RoomsAction::steer:
      return steer();
    case RoomsAction::log:
      return log();
    case RoomsAction::cancel:
      return print_json_line(node_.ask({"POST", room_ + "/cancel"}));
    case RoomsAction::retire:
      return quietly(
          node_.ask({"POST", room_ + "/retire", JsonObject{}.add("drain", options_.drain).take()}));
    case RoomsAction::token:
      return print_json_line(node_.ask({"POST", room_ + "/token"}));
    case RoomsAction::grant:
      return grant();
    case RoomsAction::erase:
      return quietly(node_.ask({"DELETE", room_}));
    case RoomsAction::usage:
      return options_.room.empty() ? usage_of_all() : usage_of_room();
    case RoomsAction::copy:
      return copy_files(node_, options_.source, options_.destination);
    case RoomsAction::diff:
      return print_diff(node_, options_);
    case RoomsAction::rewind:
      return ask_rewind(node_, options_);
    case RoomsAction::fork:
      return fork();
    case RoomsAction::events:
      break;
    }
    NodeClient::Call call{"GET", options_.room.empty() ? "/v1/events" : room_ + "/events"};
    if (!options_.after.empty())
      call.headers["Last-Event-ID"] = options_.after;
    return node_.follow(std::move(call), [](const Json& event) { return print_json_line(event); });
  }

private:
  Result<void> put() {
    auto spec = spec_text(options_);
    if (!spec)
      return spec.error();
    NodeClient::Call call{"PUT", options_.keep_secrets ? room_ + "?secrets=keep" : room_,
                          std::move(*spec)};
    if (options_.only_if_new)
      call.headers["If-None-Match"] = "*";
    return print_json_line(node_.ask(std::move(call)));
  }

  Result<void> grant() {
    JsonObject body;
    body.add("scopes", options_.scopes).add("expiresInMs", options_.expires_in_ms);
    return print_json_line(node_.ask({"POST", room_ + "/tokens", body.take()}));
  }

  Result<void> fork() {
    const auto spec = options_.text.empty() ? std::string{} : given_spec(options_);
    return spec ? ask_fork(node_, options_, *spec) : spec.error();
  }

  Result<void> list() {
    JsonArray all;
    std::string path = "/v1/rooms?limit=1000&";
    for (const auto& label : options_.labels)
      path += query_parameter("label", label) + '&';
    for (std::string cursor;;) {
      const auto page = node_.ask({"GET", path + query_parameter("cursor", cursor)});
      if (!page)
        return page.error();
      for (const auto& room : (*page)["rooms"].elements())
        all.add(room);
      const auto earlier = std::exchange(cursor, (*page)["next"].string());
      if (!RoomId{cursor}.valid() || cursor <= earlier)
        break;
    }
    const auto rooms = all.json();
    return options_.json ? print_json_line(rooms) : print_result(table_of(rooms.elements()));
  }

  static std::string table_of(const std::vector<JsonView>& rooms) {
    std::size_t width = 4;
    for (const auto& room : rooms)
      width = std::max(width, room["id"].string().size());
    std::string table;
    const auto add_row = [&](auto id, auto state, auto generation, auto workspace) {
      table += fmt::format("{:{}}  {:8}  {:>10}  {}\n", id, width, state, generation, workspace);
    };
    add_row("ROOM", "STATE", "GENERATION", "WORKSPACE");
    for (const auto& room : rooms)
      add_row(room["id"].string(),
              room["waitingToStart"].is_true() || room["waitingForAgent"].is_true()
                  ? "waiting"
                  : room["state"].string(),
              room["generation"].text(), printable(room["workspace"].string()));
    return table;
  }

  Result<void> usage_of_room() {
    const auto answer = node_.ask({"GET", room_ + "/usage"});
    if (!answer || options_.json)
      return print_json_line(answer);
    return print_result(usage_table("ROOM", {*answer}, options_.room));
  }

  Result<void> usage_of_all() {
    const auto& by = options_.group_by;
    const auto answer =
        node_.ask({"GET", fmt::format("/v1/usage?{}&{}&{}", query_parameter("groupBy", by),
                                      query_parameter("since", options_.since),
                                      query_parameter("until", options_.until))});
    if (!answer || options_.json)
      return print_json_line(answer);
    return print_result(usage_table(by.empty() ? "ROOM" : to_upper(by),
                                    (*answer)["groups"].elements(),
                                    by.empty() ? "(all)" : "(none)"));
  }

  Result<void> prompt() {
    const auto text = argument_or_stdin(options_.text, most_input_bytes);
    if (auto followed =
            node_.follow({"POST", room_ + "/turns", JsonObject{}.add("prompt", text).take()},
                         [this](const Json& event) { return show_turn_event(event); });
        !followed)
      return followed;
    if (!ended_.present())
      return Error{Errc::unavailable, "the stream ended before the turn did"};
    if (ended_["status"].equals("completed"))
      return {};
    return ended_["error"].is_object() ? error_in(ended_["error"])
                                       : Error{Errc::cancelled, "the turn was cancelled"};
  }

  /// Turns start in order, so it is the newest that has started, if any is.
  Result<std::int64_t> running_turn() {
    for (std::string cursor;;) {
      const auto page = node_.ask({"GET", room_ + "/turns" + cursor});
      if (!page)
        return page.error();
      bool none_left = (*page)["next"].missing();
      for (const auto& turn : (*page)["turns"].elements()) {
        if (turn["status"].equals("running"))
          return turn["turn"].integer().value_or(0);
        none_left = none_left || turn["startedAt"].is_string();
      }
      if (none_left)
        return Error{Errc::not_running, "the room has no running turn"};
      cursor = "?cursor=" + (*page)["next"].string();
    }
  }

  Result<void> steer() {
    const auto text = argument_or_stdin(options_.text, most_input_bytes);
    const auto turn = options_.turn != 0 ? options_.turn : running_turn();
    if (!turn)
      return turn.error();
    return quietly(node_.ask({"POST", fmt::format("{}/turns/{}/steer", room_, *turn),
                              JsonObject{}.add("prompt", text).take()}));
  }

  Result<void> log() {
    const auto print = [this](const JournalEntry& entry) {
      return options_.json ? print_json_line(entry.json) : print_result(entry_text(entry));
    };
    JournalReader journal{node_, RoomId{options_.room},
                          Seq{static_cast<std::uint64_t>(options_.after_seq)},
                          TurnId{static_cast<std::uint64_t>(options_.turn)}, print};
    const auto read = journal.read();
    return read && options_.follow ? journal.follow() : read;
  }

  Result<void> show_turn_event(const Json& event) {
    const auto type = event["type"].string();
    if (type == "turn.ended")
      ended_ = event;
    if (auto shown = options_.json ? print_json_line(event) : print_result(text_of(type, event));
        !shown || type != "question")
      return shown;
    const auto path = fmt::format("{}/answers/{}", room_, event["id"].integer().value_or(0));
    // The question may have timed out, or had its answer from another client.
    const auto answered = node_.ask({"POST", path, answer_from_user(event)});
    return answered || answered.error().code == Errc::not_found ? Result<void>{} : answered.error();
  }

  /// After a gap the pieces are not shown, and the outcome's whole text is.
  std::string text_of(const std::string& type, JsonView event) {
    std::string text;
    missed_ = missed_ || type == "missed";
    if (type == "turn.text" && !missed_)
      text = event["delta"].string();
    if (type == "turn.ended" && (missed_ || !last_shown_))
      text = (last_shown_ ? "\n" : "") + event["text"].string();
    if (!text.empty())
      last_shown_ = text.back();
    return type == "turn.ended" && last_shown_.value_or('\n') != '\n' ? text + '\n' : text;
  }

  const RoomsOptions& options_;
  NodeClient& node_;
  std::string room_;
  Json ended_;
  std::optional<char> last_shown_;
  bool missed_ = false;
};

} // namespace

ExitStatus rooms_command(const RoomsOptions& options) {
  if (!options.room.empty() && !RoomId{options.room}.valid())
    return fail_with({Errc::invalid_request, in_quotes(options.room) + " cannot be a room's id"});
  const auto node = NodeClient::make(options.node, current_environment());
  const auto outcome = node ? RoomsCommand{options, **node}.run() : node.error();
  return outcome ? ExitStatus::done : fail_with(outcome.error());
}

} // namespace roomhost

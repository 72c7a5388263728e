#include <roomhost/node/api/routes.hpp>

#include <roomhost/messages/overloaded.hpp>
#include <roomhost/messages/to_json.hpp>
#include <roomhost/node/api/event_stream.hpp>

#include <fmt/core.h>

namespace roomhost::serve {
namespace {

/// Zero if it is not given.
Result<std::uint64_t> number_in_query(const Request& request, const char* name,
                                      std::uint64_t least) {
  const auto given = request.query.find(name);
  if (given == request.query.end())
    return std::uint64_t{0};
  const auto number = whole_number(given->second);
  if (!number || *number < least)
    return bad_request(fmt::format("{} must be a whole number from {} up", name, least));
  return *number;
}

Result<JournalQuery> journal_query_in(const Request& request) {
  const auto after = number_in_query(request, "after", 0);
  const auto before = number_in_query(request, "before", 1);
  const auto turn = number_in_query(request, "turn", 1);
  const auto limit = request.limit(JournalQuery{}.limit, 1000);
  for (const auto* each : {&after, &before, &turn})
    if (!*each)
      return each->error();
  if (!limit)
    return limit.error();
  return JournalQuery{{*after}, {*before}, {*turn}, *limit};
}

void send_journal_page(Request& request, const JournalQuery& query) {
  const auto answer = [&rooms = request.node.rooms, id = request.room](httpd::Exchange& http,
                                                                       const JournalPage& page) {
    auto* room = rooms.find(id);
    if (room)
      rooms.make_known(*room);
    const bool names = room && room->settings() && room->settings()->tool_names_in_activity;
    JsonArray entries;
    for (const auto& entry : page.entries)
      entries.add(names ? entry.json : without_tool_names(entry).json);
    JsonObject out;
    out.add("entries", entries);
    page.next ? out.add("next", page.next) : out.add("next", JsonView{});
    http.respond_json(200, out.add("first", page.first).add("last", page.last).take());
  };
  request.node.turns.journal()->read_journal(request.room, query,
                                             request.answering<JournalPage>(answer));
}

/// `only` is zero for every turn.
std::string journal_frame(const JournalItem& item, TurnId only) {
  return std::visit(
      Overloaded{
          [&](const JournalEntry& entry) {
            return only && entry.turn != only
                       ? ""
                       : event_frame(name_of(entry.type), entry.json.text(), entry.seq.value);
          },
          [&](const TextDelta& delta) {
            JsonObject data;
            data.add("turn", delta.turn).add("kind", name_of(delta.kind)).add("text", delta.text);
            return only && delta.turn != only ? "" : event_frame("delta", data.take());
          },
          [](const Synced& synced) {
            return event_frame("synced", JsonObject{}.add("last", synced.last).take());
          },
          [](const Pruned& pruned) {
            return event_frame("pruned", JsonObject{}.add("first", pruned.first).take());
          },
      },
      item);
}

void stream_journal(Request& request, JournalQuery query) {
  const auto http = request.http;
  if (query.before)
    return http->refuse(bad_request("a stream goes forward, so it does not take before"));
  if (const auto header = http->header("Last-Event-ID"); !header.empty()) {
    const auto last = whole_number(header);
    if (!last)
      return http->refuse(bad_request("Last-Event-ID must be the seq of an entry, or 0"));
    query.after = {*last};
  }
  if (http->method() == "HEAD")
    return http->open_stream();
  // The first batch opens it, so a journal that cannot be read gets an error's status.
  const auto relay = [http, only = query.turn](const std::vector<JournalItem>& items,
                                               std::function<void()> more) {
    if (http->over())
      return;
    http->attempt([&] {
      if (!http->streaming())
        http->open_stream();
      httpd::Content content;
      for (const auto& item : items)
        content.text += journal_frame(item, only);
      content.text.empty() ? more() : http->write(std::move(content), std::move(more));
    });
  };
  request.cancel_when_gone(request.node.host.follow(
      {request.room, query.after, relay}, [http](const Result<void>& ended) {
        http->refuse(ended ? Error{Errc::unavailable, "the room has left this node", true}
                           : ended.error());
      }));
}

} // namespace

void show_journal(Request& request) {
  if (request.node.turns.journal() == nullptr)
    return request.http->refuse(needs_database(Errc::invalid_request, "the journal"));
  const auto query = journal_query_in(request);
  if (!query)
    return request.http->refuse(query.error());
  if (request.mentions("Accept", "text/event-stream"))
    stream_journal(request, *query);
  else
    send_journal_page(request, *query);
}

void list_questions(Request& request) {
  const auto answer = [](httpd::Exchange& http, const std::vector<OpenQuestion>& open) {
    JsonArray questions;
    for (const auto& each : open)
      questions.add(to_json(each));
    http.respond_json(200, JsonObject{}.add("questions", questions).take());
  };
  request.node.host.questions(request.room, request.answering<std::vector<OpenQuestion>>(answer));
}

} // namespace roomhost::serve

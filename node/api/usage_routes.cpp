#include <roomhost/node/api/routes.hpp>

#include <roomhost/config/settings.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/to_json.hpp>

#include <fmt/core.h>

namespace roomhost::serve {
namespace {

Result<WallTime> time_asked_by(Request& request, const std::string& name, WallTime usual) {
  const auto& text = request.query[name];
  if (const auto time = text.empty() ? usual : read_time(text))
    return *time;
  return bad_request(fmt::format(
      "{} must be a date such as 2026-01-31, or an RFC 3339 time such as 2026-01-31T12:00:00Z, and "
      "not {}{}",
      name, in_quotes(text), text.find(' ') == std::string::npos ? "" : "; write a + as %2B"));
}

Result<UsageQuery> usage_asked_by(Request& request) {
  const auto& group_by = request.query["groupBy"];
  if (!group_by.empty() && !config::is_label_name(group_by))
    return bad_request("groupBy must be room, model, day or a label's name, and not " +
                       in_quotes(group_by));
  const auto since = time_asked_by(request, "since", {});
  const auto until = since ? time_asked_by(request, "until", latest_time) : since;
  if (!until)
    return until.error();
  if (*since > *until)
    return bad_request("since must not be later than until");
  return UsageQuery{group_by, *since, *until};
}

std::string groups_json(const UsageGroups& groups) {
  JsonArray listed;
  for (const auto& [key, tally] : groups)
    if (key)
      listed.add(JsonObject{}.add("key", *key).add("usage", to_json(tally.usage())));
  if (const auto rest = groups.find(std::nullopt); rest != groups.end())
    listed.add(JsonObject{}.add("key", JsonView{}).add("usage", to_json(rest->second.usage())));
  return JsonObject{}.add("groups", listed).take();
}

} // namespace

void show_room_usage(Request& request) {
  request.node.usage.read_usage(
      request.room, request.answering<Usage>([](httpd::Exchange& http, const Usage& usage) {
        http.respond_json(200, JsonObject{}.add("usage", to_json(usage)).take());
      }));
}

void show_usage(Request& request) {
  const auto query = usage_asked_by(request);
  if (!query)
    return request.http->refuse(query.error());
  const auto answer = [ungrouped = query->group_by.empty()](httpd::Exchange& http,
                                                            UsageGroups groups) {
    if (ungrouped)
      groups.try_emplace(std::nullopt);
    http.respond_json(200, groups_json(groups));
  };
  request.node.usage.sum_usage(*query, request.answering<UsageGroups>(answer));
}

} // namespace roomhost::serve

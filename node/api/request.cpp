#include <roomhost/node/api/request.hpp>

#include <roomhost/messages/text.hpp>

#include <boost/url/parse.hpp>
#include <fmt/core.h>

namespace roomhost::serve {

bool Request::mentions(std::string_view header, std::string_view word) const {
  return to_lower(http->header(header)).find(word) != std::string::npos;
}

Result<Json> Request::json(std::string_view if_blank) {
  if (parsed)
    return *parsed;
  auto read = Json::parse(trim(body).empty() ? std::string{if_blank} : std::move(body), json_depth);
  if (read)
    return read;
  if (read.error().code == Errc::limit_exceeded)
    return over_limit(Errc::limit_exceeded, "the body is nested too deeply",
                      {.json_depth = json_depth}, &Limits::json_depth);
  return bad_request("the body: " + read.error().detail);
}

Result<Json> Request::object_with(std::initializer_list<std::string_view> keys) {
  auto object = json();
  if (!object)
    return object;
  if (!object->is_object())
    return bad_request("the body must be a JSON object");
  for (const auto& member : object->members())
    if (std::none_of(keys.begin(), keys.end(), [&](auto key) { return member.key.equals(key); }))
      return bad_request(fmt::format("the body has the unknown key {}; it takes {}",
                                     in_quotes(member.key.string()),
                                     join({keys.begin(), keys.end()}, ", ")));
  return object;
}

std::vector<std::string> Request::all_of(const std::string& parameter) const {
  std::vector<std::string> values;
  if (!query.contains(parameter))
    return values;
  const auto target = boost::urls::parse_origin_form(http->target());
  for (const auto& given : target->params())
    if (given.key == parameter)
      values.push_back(given.value);
  return values;
}

Result<std::size_t> Request::limit(std::size_t usual, std::size_t most) const {
  const auto given = query.find("limit");
  if (given == query.end())
    return usual;
  const auto count = whole_number(given->second);
  if (!count || *count < 1 || *count > most)
    return bad_request(fmt::format("limit must be a number from 1 to {}", most));
  return *count;
}

Result<bool> flag_in(JsonView body, const std::string& member, bool usual) {
  const auto given = body[member];
  if (given.missing())
    return usual;
  if (!given.is_true() && !given.is_false())
    return bad_request(member + " must be true or false");
  return given.is_true();
}

Result<bool> Request::flag(const std::string& parameter, bool usual) const {
  const auto given = query.find(parameter);
  if (given == query.end())
    return usual;
  if (given->second != "true" && given->second != "false")
    return bad_request(parameter + " must be true or false");
  return given->second == "true";
}

void Request::cancel_when_gone(Operation operation) const {
  http->on_gone([operation = std::move(operation)] { operation.cancel(); });
}

} // namespace roomhost::serve

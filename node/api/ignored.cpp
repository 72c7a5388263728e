#include <roomhost/node/api/ignored.hpp>

#include <roomhost/messages/text.hpp>

#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include <set>

namespace roomhost::serve {
namespace {

constexpr std::size_t most_ignored_names = 16;
constexpr std::size_t ignored_name_bytes = 40;
/// A larger body that nobody reads is not worth parsing.
constexpr std::size_t most_ignored_body_bytes = 64 * kib;

class IgnoredNames {
public:
  void add(std::string place, std::string_view name = {}) {
    if (names_.size() > most_ignored_names)
      return;
    place +=
        boost::urls::encode(utf8_prefix(name, ignored_name_bytes), boost::urls::unreserved_chars);
    if (std::find(names_.begin(), names_.end(), place) == names_.end())
      names_.push_back(names_.size() < most_ignored_names ? std::move(place) : "...");
  }

  std::string text() const { return join(names_, ", "); }

private:
  std::vector<std::string> names_;
};

bool is_among(std::string_view words, std::string_view word) {
  while (!words.empty()) {
    const auto first = words.substr(0, words.find(' '));
    if (first == word)
      return true;
    words.remove_prefix(std::min(words.size(), first.size() + 1));
  }
  return false;
}

/// Of a parameter that is repeated, only the first counts, unless the route takes them all.
void add_query(IgnoredNames& names, const Route& route, const Request& request) {
  const auto url = boost::urls::parse_origin_form(request.http->target());
  const auto& takes = route.takes;
  const auto is_taken = [&](const std::string& key) {
    return is_among(takes.query, key) ||
           (key == token_parameter && route.scope == Scope::read && request.has_token_in_query());
  };
  std::set<std::string> seen;
  for (const auto& parameter : url->params())
    if ((!parameter.key.empty() || parameter.has_value) &&
        !is_among(takes.repeated, parameter.key) &&
        (!is_taken(parameter.key) || !seen.insert(parameter.key).second))
      names.add("query.", parameter.key);
}

void add_unread_body(IgnoredNames& names, const Request& request) {
  const auto& http = *request.http;
  if (http.only_reads() && (whole_number(http.header("Content-Length")).value_or(0) > 0 ||
                            !http.header("Transfer-Encoding").empty()))
    return names.add("body");
  if (trim(request.body).empty())
    return;
  const auto body =
      request.body.size() <= most_ignored_body_bytes ? Json::parse(request.body) : Json{};
  if (!body || !body->is_object())
    return names.add("body");
  for (const auto& member : body->members())
    names.add("body.", member.key.string());
}

void add_item_members(IgnoredNames& names, const Takes& takes, Request& request) {
  const auto& body = request.parsed.emplace(request.json());
  if (!body)
    return;
  const auto place = "body." + std::string{takes.list} + "[].";
  for (const auto& item : (*body)[takes.list].elements())
    for (const auto& member : item.members())
      if (const auto key = member.key.string(); !is_among(takes.item_members, key))
        names.add(place, key);
}

} // namespace

std::string ignored_input(const Route& route, Request& request) {
  IgnoredNames names;
  if (!request.query.empty())
    add_query(names, route, request);
  if (!route.takes.body)
    add_unread_body(names, request);
  else if (!route.takes.list.empty())
    add_item_members(names, route.takes, request);
  return names.text();
}

} // namespace roomhost::serve

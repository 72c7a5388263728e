#include <roomhost/messages/browser.hpp>

#include <roomhost/messages/json/writer.hpp>

#include <boost/url/parse.hpp>

namespace roomhost {

Result<Json> browser_arguments(const PlatformSpec& platform, std::string_view url) {
  using boost::urls::scheme;
  if (url.size() > 16 * kib)
    return Error{Errc::invalid_request, "the URL is over 16 KiB"};
  const auto parsed = boost::urls::parse_uri(url);
  if (!parsed || (parsed->scheme_id() != scheme::http && parsed->scheme_id() != scheme::https) ||
      parsed->encoded_host().empty())
    return Error{Errc::invalid_request, "the URL must be a valid http or https URL"};
  if (parsed->has_userinfo())
    return Error{Errc::invalid_request, "the URL must have no user or password"};
  JsonObject arguments;
  arguments.add("url", url);
  if (const auto fixed = Json::parse(platform.browser_args))
    for (const auto& member : fixed->members())
      if (!member.key.equals("url"))
        arguments.add(member);
  return arguments.json();
}

Result<void> browser_outcome(const Result<Json>& answer) {
  if (answer && !(*answer)["isError"].is_true())
    return {};
  if (!answer && answer.error().upstream.empty())
    return answer.error();
  const std::string_view said = answer ? answer->text() : answer.error().upstream;
  if (said.find(name_of(Errc::browser_no_host)) != std::string_view::npos)
    return Error{Errc::browser_no_host, "no browser is connected to the platform", true};
  if (said.find(name_of(Errc::browser_disabled)) != std::string_view::npos)
    return Error{Errc::browser_disabled, "the platform's browser is disabled"};
  return Error{Errc::server_failed, "the platform's browser tool could not open the URL"};
}

} // namespace roomhost

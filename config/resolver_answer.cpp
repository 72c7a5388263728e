#include <roomhost/config/resolver_answer.hpp>

#include <roomhost/config/provider.hpp>
#include <roomhost/config/repository.hpp>
#include <roomhost/config/server_list.hpp>

#include <algorithm>
#include <cmath>

namespace roomhost {
namespace {

std::optional<Millis> read_expiry(const config::Field& field) {
  constexpr double year_ms = 365.0 * 24 * 3'600'000;
  if (!field)
    return std::nullopt;
  const auto number = field.json().number().value_or(0);
  if (number <= 0)
    field.fail("must be a number above zero");
  return Millis{std::lround(std::clamp(number, 1.0, year_ms))};
}

Error bad_answer(const Error& cause) {
  return {Errc::resolver_failed, "the resolver's answer: " + cause.detail};
}

} // namespace

Result<ResolvedServers> parse_resolver_answer(std::string_view text) {
  const auto document = config::parse_document(text);
  if (!document)
    return bad_answer(document.error());
  config::Reading reading{std::filesystem::path{}};
  const config::Section root{config::Field{reading, *document}};
  for (const auto& member : root.members())
    config::refuse_misspelling(member, {"mcpServers", "expiresInMs"});
  if (!root["mcpServers"])
    root.fail(R"(has no "mcpServers")");
  if (root["toolPolicy"])
    root["toolPolicy"].fail(R"(belongs in the room's spec; an entry may have "includeTools")");

  ResolvedServers answer{config::read_servers(root).value_or(std::vector<ServerSpec>{}),
                         read_expiry(root["expiresInMs"])};
  // A resolver may have a `provider` of its own, such as the name of whoever signed the user in.
  if (const auto provider = root["provider"]; provider.peek("api") || provider.peek("key"))
    answer.provider = config::read_provider(config::Section{provider});
  if (const auto repository = root["repository"]; config::names_a_clone(repository))
    answer.repository = config::read_repository(config::Section{repository});
  if (const auto& error = reading.error())
    return bad_answer(*error);
  return answer;
}

} // namespace roomhost

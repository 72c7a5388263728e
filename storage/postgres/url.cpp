#include <roomhost/storage/postgres/url.hpp>

#include <libpq-fe.h>

#include <memory>
#include <sstream>

namespace roomhost::postgres {
namespace {

using Options = std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)>;

std::string value_in(const Options& options, std::string_view keyword) {
  for (const auto* option = options.get(); option != nullptr && option->keyword != nullptr;
       ++option)
    if (option->keyword == keyword && option->val != nullptr)
      return option->val;
  return {};
}

} // namespace

Result<Destination> destination_of(const std::string& url) {
  const Options given{PQconninfoParse(url.c_str(), nullptr), PQconninfoFree};
  // A password with a slash in it is read as a port and a name, which libpq's errors would show.
  if (!given || value_in(given, "port").find_first_not_of("0123456789,") != std::string::npos ||
      value_in(given, "dbname").find('@') != std::string::npos)
    return Error{Errc::invalid_config,
                 "--database takes a URL such as postgresql://USER@HOST:PORT/NAME"};
  if (!value_in(given, "password").empty() || !value_in(given, "sslpassword").empty())
    return Error{Errc::invalid_config,
                 "--database must hold no password, since any user can read a command line: put "
                 "it in PGPASSWORD, or in libpq's password file"};

  const Options defaults{PQconndefaults(), PQconninfoFree};
  const auto setting = [&](std::string_view keyword) {
    const auto value = value_in(given, keyword);
    return value.empty() ? value_in(defaults, keyword) : value;
  };
  const auto mode = setting("sslmode");
  Destination destination{.requires_tls = mode == "require" || mode.starts_with("verify-")};
  std::istringstream hosts{setting(setting("hostaddr").empty() ? "host" : "hostaddr")};
  for (std::string host; std::getline(hosts, host, ',');)
    if (!host.empty() && host.front() != '/' && host.front() != '@')
      destination.hosts.push_back(host);
  return destination;
}

} // namespace roomhost::postgres

#include <roomhost/node/api/sign_in_page.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

namespace roomhost {

std::string callback_query(const httpd::Exchange& http) {
  const auto target = http.target();
  const auto mark = target.find('?');
  if (http.method() != "GET" || mark == std::string_view::npos)
    return {};
  return std::string{target.substr(mark + 1)};
}

void show_sign_in_page(httpd::Exchange& http, const Result<SignedIn>& outcome) {
  const auto text =
      outcome ? fmt::format("Signed in to {}. You can close this page.", in_quotes(outcome->server))
              : fmt::format("Not signed in. {}", outcome.error().message());
  http.add_header("Referrer-Policy", "no-referrer");
  http.respond(outcome ? 200 : http_status(outcome.error().code), "text/plain; charset=utf-8",
               {printable(text) + '\n'});
}

} // namespace roomhost

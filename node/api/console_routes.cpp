#include <roomhost/node/api/routes.hpp>

#include <roomhost/node/embedded_files.hpp>

namespace roomhost::serve {
namespace {

/// The page holds the admin token, and shows what tools and models say. Trusted types make the
/// browser refuse to read any string as markup or code.
constexpr std::string_view console_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

std::string_view console_media_type(std::string_view name) {
  return name.ends_with(".js")    ? "text/javascript; charset=utf-8"
         : name.ends_with(".css") ? "text/css; charset=utf-8"
         : name.ends_with(".svg") ? "image/svg+xml"
                                  : "text/html; charset=utf-8";
}

void send_console_file(httpd::Exchange& http, const std::string& name) {
  const auto text = embedded_file("console/" + name);
  if (!text)
    return http.refuse({Errc::not_found, "the console has no such file"});
  http.add_header("Content-Security-Policy", console_policy);
  http.add_header("Cross-Origin-Opener-Policy", "same-origin");
  http.respond(200, console_media_type(name), {.shared = *text});
}

} // namespace

void show_console(Request& request) {
  send_console_file(*request.http, "index.html");
}

void show_console_file(Request& request) {
  send_console_file(*request.http, request.room.value); // The path's first parameter.
}

} // namespace roomhost::serve

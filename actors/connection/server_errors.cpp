#include <roomhost/actors/connection/server_errors.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

namespace roomhost {

ServerErrors::ServerErrors(const ServerSpec& server, const Limits& limits)
    : server_{server}, limits_{limits} {
  auto secrets = std::make_shared<Secrets>();
  secrets->add(server);
  secrets_ = std::move(secrets);
}

Error ServerErrors::about(Error clause) const {
  clause.detail = fmt::format("server {} {}", in_quotes(server_.name), clause.detail);
  return clause;
}

Error ServerErrors::too_slow(std::string_view method) const {
  return about({Errc::server_failed,
                fmt::format("did not answer {} within {} ms; if it needs longer, raise {}", method,
                            server_.start_timeout.value_or(limits_.start_timeout).count(),
                            server_.start_timeout ? "its startTimeoutMs"
                                                  : "its startTimeoutMs or limits.startTimeoutMs"),
                true});
}

Error ServerErrors::unreadable(Unreadable::Cause cause) const {
  if (cause == Unreadable::Cause::malformed)
    return about("sent an answer that is not valid JSON");
  if (cause == Unreadable::Cause::no_memory)
    return about({Errc::unavailable, "sent an answer that the host has no memory for"});
  if (cause == Unreadable::Cause::too_deep)
    return about(over_limit(Errc::limit_exceeded, "sent an answer that is nested too deeply",
                            limits_, &Limits::json_depth));
  return about(over_limit(Errc::limit_exceeded, "sent an answer that is too large", limits_,
                          &Limits::result_bytes));
}

Result<Json> ServerErrors::result_of(mcp::Response response, std::string_view method) const {
  if (response.error.present()) {
    const auto message = response.error["message"].string();
    const auto code = response.error["code"].integer();
    auto error = about(fmt::format("answered {} with error {}: {}", method, code.value_or(0),
                                   secrets_->excerpt(message)));
    if (code && response.error["message"].is_string())
      error.upstream = response.error.text();
    return error;
  }
  if (!response.result.is_object())
    return about(fmt::format("answered {} with a result that is not an object", method));
  return std::move(response.result);
}

} // namespace roomhost

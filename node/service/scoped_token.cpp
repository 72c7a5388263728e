#include <roomhost/node/service/scoped_token.hpp>

#include <roomhost/messages/read_time.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/node/service/tokens.hpp>

#include <fmt/format.h>

namespace roomhost::serve {
namespace {

constexpr std::string_view scoped_prefix = "rhs_";

/// Takes what stands before the next underscore.
std::optional<std::uint64_t> take_number(std::string_view& text) {
  const auto digits = text.substr(0, text.find('_'));
  text.remove_prefix(std::min(text.size(), digits.size() + 1));
  return whole_number(digits);
}

} // namespace

std::string ScopedToken::text(std::string_view key) const {
  const auto expiry = std::chrono::duration_cast<Millis>(expires_at.time_since_epoch());
  const auto claims = fmt::format("{}{}_{}_{:d}_{}", scoped_prefix, expiry.count(), scopes.bits(),
                                  made_by_admin, room.value);
  return fmt::format("{}_{:02x}", claims, fmt::join(hmac_sha256(key, claims), ""));
}

std::optional<ScopedToken> ScopedToken::claimed_by(std::string_view text) {
  if (!text.starts_with(scoped_prefix))
    return std::nullopt;
  text.remove_prefix(scoped_prefix.size());
  text = text.substr(0, text.rfind('_'));
  const auto expiry = take_number(text);
  const auto scopes = take_number(text);
  const auto by_admin = take_number(text);
  constexpr auto latest = std::chrono::duration_cast<Millis>(latest_time.time_since_epoch());
  if (!expiry || !scopes || !by_admin || std::cmp_greater(*expiry, latest.count()))
    return std::nullopt;
  return ScopedToken{
      {std::string{text}}, Scopes{*scopes}, by_admin == 1, WallTime{Millis{*expiry}}};
}

} // namespace roomhost::serve

#pragma once

#include <roomhost/messages/random.hpp>
#include <roomhost/messages/spec.hpp>

#include <array>

namespace roomhost::serve {

/// The variable that holds the admin token, for a node and for its client.
inline constexpr const char* token_variable = "ROOMHOST_TOKEN";

/// Takes a time that does not depend on where they differ.
bool same_hash(std::string_view one, std::string_view other);

std::array<unsigned char, 32> hmac_sha256(std::string_view key, std::string_view text);

/// Whether it can be sent as `Authorization: Bearer TOKEN`. `source` names it in the error.
Result<std::string> checked_token(std::string_view text, std::string_view source);
Result<std::string> read_token_file(const std::filesystem::path& file);

/// `ROOMHOST_TOKEN`, else what is in the state folder's `token`, which is made if it is missing.
Result<std::string> admin_token(const Environment& environment,
                                const std::filesystem::path& state_dir);

} // namespace roomhost::serve

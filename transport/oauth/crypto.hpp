#pragma once

#include <roomhost/messages/error.hpp>

namespace roomhost::oauth {

/// 256 random bits, as 43 characters that are safe in a URL.
std::string random_text();

/// PKCE's S256.
std::string code_challenge(std::string_view verifier);

/// HMAC-SHA-256, as 32 bytes.
std::string keyed_digest(std::string_view key, std::string_view text);

/// Takes no longer for a near miss.
bool same_secret(std::string_view one, std::string_view other);

/// AES-256-GCM under a 32-byte key: a random nonce, the cipher text and the tag. It opens only with
/// the same key and `context`.
std::string seal(std::string_view key, std::string_view context, std::string_view plain);
std::optional<std::string> unseal(std::string_view key, std::string_view context,
                                  std::string_view sealed);

/// A JWT with those claims. The kind of key chooses ES256, ES384, RS256 or EdDSA.
Result<std::string> sign_jwt(std::string_view private_key_pem, std::string_view claims);

} // namespace roomhost::oauth

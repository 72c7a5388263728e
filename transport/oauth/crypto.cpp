#include <roomhost/transport/oauth/crypto.hpp>

#include <roomhost/messages/base64.hpp>
#include <roomhost/messages/http_url.hpp>

#include <fmt/core.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>

namespace roomhost::oauth {
namespace {

constexpr int nonce_bytes = 12;
constexpr int tag_bytes = 16;

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

unsigned char* space_in(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

int length_of(std::string_view text) {
  return static_cast<int>(text.size());
}

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  if (RAND_bytes(space_in(bytes), length_of(bytes)) != 1)
    throw std::runtime_error{"the system has no source of randomness"};
  return bytes;
}

std::string base64_url(std::string_view bytes) {
  auto text = to_base64(bytes);
  std::replace(text.begin(), text.end(), '+', '-');
  std::replace(text.begin(), text.end(), '/', '_');
  std::erase(text, '=');
  return text;
}

/// Writes `tag` when it seals, and checks it when it opens.
std::optional<std::string> run_gcm(bool sealing, std::string_view key, std::string_view nonce,
                                   std::string_view context, std::string_view in,
                                   std::string& tag) {
  const Owned<EVP_CIPHER_CTX> owned{EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free};
  auto* cipher = owned.get();
  std::string out(in.size(), '\0');
  int length = 0;
  const bool done =
      EVP_CipherInit_ex(cipher, EVP_aes_256_gcm(), nullptr, bytes_of(key), bytes_of(nonce),
                        sealing ? 1 : 0) == 1 &&
      EVP_CipherUpdate(cipher, nullptr, &length, bytes_of(context), length_of(context)) == 1 &&
      EVP_CipherUpdate(cipher, space_in(out), &length, bytes_of(in), length_of(in)) == 1 &&
      (sealing || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, tag_bytes, tag.data()) == 1) &&
      EVP_CipherFinal_ex(cipher, space_in(out) + out.size(), &length) == 1 &&
      (!sealing || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, tag_bytes, tag.data()) == 1);
  return done ? std::optional{std::move(out)} : std::nullopt;
}

struct JwtAlgorithm {
  std::string_view name;
  const char* key_type;
  /// Of a curve.
  int bits;
  const char* digest;
};

constexpr auto jwt_algorithms = std::to_array<JwtAlgorithm>({{"ES256", "EC", 256, "SHA256"},
                                                             {"ES384", "EC", 384, "SHA384"},
                                                             {"RS256", "RSA", 0, "SHA256"},
                                                             {"EdDSA", "ED25519", 0, nullptr}});

/// JWS wants the two numbers side by side, where OpenSSL gives DER.
std::string raw_ecdsa_signature(std::string_view der, int half) {
  const auto* cursor = bytes_of(der);
  const Owned<ECDSA_SIG> pair{d2i_ECDSA_SIG(nullptr, &cursor, length_of(der)), ECDSA_SIG_free};
  std::string raw(2 * static_cast<std::size_t>(half), '\0');
  if (pair) {
    BN_bn2binpad(ECDSA_SIG_get0_r(pair.get()), space_in(raw), half);
    BN_bn2binpad(ECDSA_SIG_get0_s(pair.get()), space_in(raw) + half, half);
  }
  return raw;
}

Error unusable_private_key() {
  // What is left in OpenSSL's queue would be taken for the next TLS operation's failure.
  ERR_clear_error();
  return {Errc::invalid_config,
          "oauth.privateKey is not an unencrypted P-256, P-384, RSA or Ed25519 key in PEM"};
}

} // namespace

std::string random_text() {
  return base64_url(random_bytes(32));
}

std::string code_challenge(std::string_view verifier) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(bytes_of(verifier), verifier.size(), space_in(digest));
  return base64_url(digest);
}

std::string keyed_digest(std::string_view key, std::string_view text) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  if (HMAC(EVP_sha256(), key.data(), length_of(key), bytes_of(text), text.size(), space_in(digest),
           nullptr) == nullptr)
    throw std::runtime_error{"OpenSSL has no HMAC-SHA-256"};
  return digest;
}

bool same_secret(std::string_view one, std::string_view other) {
  return one.size() == other.size() && CRYPTO_memcmp(one.data(), other.data(), one.size()) == 0;
}

std::string seal(std::string_view key, std::string_view context, std::string_view plain) {
  const auto nonce = random_bytes(nonce_bytes);
  std::string tag(tag_bytes, '\0');
  const auto hidden = run_gcm(true, key, nonce, context, plain, tag);
  if (!hidden)
    throw std::runtime_error{"OpenSSL has no AES-256-GCM"};
  return nonce + *hidden + tag;
}

std::optional<std::string> unseal(std::string_view key, std::string_view context,
                                  std::string_view sealed) {
  if (sealed.size() < nonce_bytes + tag_bytes)
    return std::nullopt;
  std::string tag{sealed.substr(sealed.size() - tag_bytes)};
  sealed.remove_suffix(tag_bytes);
  return run_gcm(false, key, sealed.substr(0, nonce_bytes), context, sealed.substr(nonce_bytes),
                 tag);
}

Result<std::string> sign_jwt(std::string_view private_key_pem, std::string_view claims) {
  const Owned<BIO> source{BIO_new_mem_buf(private_key_pem.data(), length_of(private_key_pem)),
                          BIO_free_all};
  // OpenSSL would otherwise ask for a password at the terminal.
  const auto no_password = [](char*, int, int, void*) { return -1; };
  const Owned<EVP_PKEY> key{PEM_read_bio_PrivateKey(source.get(), nullptr, no_password, nullptr),
                            EVP_PKEY_free};
  const auto algorithm =
      std::find_if(jwt_algorithms.begin(), jwt_algorithms.end(), [&](const JwtAlgorithm& each) {
        return key && EVP_PKEY_is_a(key.get(), each.key_type) == 1 &&
               (each.bits == 0 || each.bits == EVP_PKEY_get_bits(key.get()));
      });
  if (algorithm == jwt_algorithms.end())
    return unusable_private_key();

  const auto header = fmt::format(R"({{"alg":"{}","typ":"JWT"}})", algorithm->name);
  const auto text = base64_url(header) + '.' + base64_url(claims);
  const Owned<EVP_MD_CTX> signer{EVP_MD_CTX_new(), EVP_MD_CTX_free};
  std::string signature(EVP_PKEY_get_size(key.get()), '\0');
  auto size = signature.size();
  if (EVP_DigestSignInit_ex(signer.get(), nullptr, algorithm->digest, nullptr, nullptr, key.get(),
                            nullptr) != 1 ||
      EVP_DigestSign(signer.get(), space_in(signature), &size, bytes_of(text), text.size()) != 1)
    return unusable_private_key();
  signature.resize(size);
  if (algorithm->bits != 0)
    signature = raw_ecdsa_signature(signature, algorithm->bits / 8);
  return text + '.' + base64_url(signature);
}

} // namespace roomhost::oauth

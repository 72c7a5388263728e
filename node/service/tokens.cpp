#include <roomhost/node/service/tokens.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/transport/files/folder.hpp>

#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>

#include <fcntl.h>

namespace roomhost::serve {
namespace {

/// A crash leaves either no file or a whole one.
Result<void> write_token_file(const std::filesystem::path& file, const std::string& token) {
  const auto draft = file.native() + ".new";
  ::unlink(draft.c_str());
  const Descriptor out{::open(draft.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600)};
  if (!out || ::dprintf(out.get(), "%s\n", token.c_str()) < 0 || ::fsync(out.get()) != 0 ||
      ::rename(draft.c_str(), file.c_str()) != 0)
    return storage_error("write", file, errno);
  return {};
}

} // namespace

bool same_hash(std::string_view one, std::string_view other) {
  return one.size() == other.size() && CRYPTO_memcmp(one.data(), other.data(), one.size()) == 0;
}

std::array<unsigned char, 32> hmac_sha256(std::string_view key, std::string_view text) {
  std::array<unsigned char, 32> digest{};
  if (!HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
            reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data(),
            nullptr))
    throw std::bad_alloc{};
  return digest;
}

Result<std::string> checked_token(std::string_view text, std::string_view source) {
  const auto token = trim(text);
  if (token.empty() ||
      !std::all_of(token.begin(), token.end(), [](char c) { return c > ' ' && c <= '~'; }))
    return Error{Errc::invalid_config,
                 fmt::format("{} must hold a token: printable ASCII with no spaces", source)};
  return std::string{token};
}

Result<std::string> read_token_file(const std::filesystem::path& file) {
  std::array<char, 4096> bytes{};
  const Descriptor in{::open(file.c_str(), O_RDONLY | O_CLOEXEC)};
  const auto size = in ? ::read(in.get(), bytes.data(), bytes.size()) : -1;
  if (size < 0)
    return storage_error("read the token in", file, errno);
  return checked_token({bytes.data(), static_cast<std::size_t>(size)}, file.native());
}

Result<std::string> admin_token(const Environment& environment,
                                const std::filesystem::path& state_dir) {
  if (const auto set = environment.find(token_variable); set != environment.end())
    return checked_token(set->second, token_variable);
  const auto file = state_dir / "token";
  if (::access(file.c_str(), F_OK) != 0)
    if (auto written = write_token_file(file, new_token("rha")); !written)
      return written.error();
  return read_token_file(file);
}

} // namespace roomhost::serve

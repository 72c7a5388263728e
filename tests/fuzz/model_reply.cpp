#include "invariant.hpp"

#include <roomhost/messages/provider/reply_mask.hpp>
#include <roomhost/messages/provider/reply_reader.hpp>

#include <tuple>

namespace roomhost::fuzz {
namespace {

auto figures_of(const Usage& usage) {
  return std::tuple{usage.input, usage.output, usage.cache_read, usage.cache_write,
                    usage.estimated};
}

auto read_in_pieces(ProviderApi api, std::string_view reply, std::size_t size) {
  provider::ReplyReader reader{provider::format_of(api), 100};
  for (std::size_t at = 0; at < reply.size(); at += size) {
    const auto before = reader.usage();
    reader.feed(reply.substr(at, size));
    invariant(before.estimated || figures_of(reader.usage()) == figures_of(before),
              "a final count does not change");
    invariant(reader.usage().tokens() < std::uint64_t{1} << 50, "no count wraps around");
  }
  reader.end();
  invariant(reader.usage().tokens() > 0, "no reply is free");
  const auto error = reader.error().value_or(provider::ReplyError{1});
  return std::tuple{figures_of(reader.usage()), error.status, error.message};
}

void try_mask(std::string_view reply, std::size_t size) {
  constexpr std::string_view key = "sk-0123456789abcdef";
  Secrets secrets;
  secrets.add(key);
  provider::ReplyMask mask{secrets, key};
  std::string passed;
  for (std::size_t at = 0; at < reply.size(); at += size)
    passed += mask.pass(reply.substr(at, size), false);
  passed += mask.rest();
  invariant(passed.find(key) == std::string::npos, "the key is never passed on");
  invariant(passed == reply || reply.find(key) != std::string::npos, "all else is");
}

} // namespace

void try_input(const std::string& input) {
  using enum ProviderApi;
  for (const std::size_t size : {std::size_t{1}, 2 + input.size() % 13}) {
    for (const auto api : {anthropic, openai_chat, openai_responses, gemini})
      invariant(read_in_pieces(api, input, size) == read_in_pieces(api, input, input.size()),
                "a reply reads the same however it is split");
    try_mask(input, size);
  }
}

} // namespace roomhost::fuzz

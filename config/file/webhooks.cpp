#include <roomhost/config/file/webhooks.hpp>

#include <roomhost/config/values.hpp>
#include <roomhost/messages/base64.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

namespace roomhost::config {
namespace {

constexpr std::size_t most_webhooks = 32;
constexpr std::string_view secret_prefix = "whsec_";
constexpr std::size_t least_advised_key_bytes = 24;

std::string read_signing_key(const Field& field) {
  auto text = std::string{trim(field.text())};
  if (text.starts_with(secret_prefix))
    text.erase(0, secret_prefix.size());
  auto key = from_base64(text).value_or("");
  if (key.empty())
    field.fail(
        R"x(must be whsec_ and then base64, as from: echo "whsec_$(openssl rand -base64 32)")x");
  else if (key.size() < least_advised_key_bytes)
    field.warn(fmt::format("should have at least {} random bytes", least_advised_key_bytes));
  return key;
}

std::set<EntryType> read_entry_types(const Field& list) {
  Keys names;
  std::set<EntryType> types;
  for (int number = 0; number <= static_cast<int>(EntryType::forked); ++number) {
    const auto type = static_cast<EntryType>(number);
    names.push_back(name_of(type));
    if (!list)
      types.insert(type);
  }
  for (const auto& element : list.elements())
    types.insert(read_choice<EntryType>(element, names));
  if (types.empty())
    list.fail("must not be empty; leave it out for every type");
  return types;
}

} // namespace

std::vector<WebhookSettings> read_webhooks(const Field& list) {
  const auto elements = list.elements();
  if (elements.size() > most_webhooks) {
    list.fail(fmt::format("may have at most {} receivers", most_webhooks));
    return {};
  }
  std::vector<WebhookSettings> webhooks;
  for (const auto& element : elements) {
    const Section webhook{element};
    webhook.allow_only({"url", "secret", "types"});
    auto url = read_url(webhook["url"]);
    if (std::ranges::count(webhooks, url, &WebhookSettings::url) > 0)
      webhook["url"].fail("is that of an earlier receiver; give that one all the types");
    webhooks.push_back(
        {std::move(url), read_signing_key(webhook["secret"]), read_entry_types(webhook["types"])});
  }
  return webhooks;
}

} // namespace roomhost::config

#include <roomhost/config/sandbox.hpp>

#include <roomhost/config/values.hpp>
#include <roomhost/messages/allow_list.hpp>
#include <roomhost/messages/text.hpp>

namespace roomhost::config {
namespace {

std::vector<std::string> read_sandbox_paths(const Field& list) {
  std::vector<std::string> paths;
  for (const auto& element : list.elements())
    paths.push_back(read_path(element, InRoom::yes));
  return paths;
}

} // namespace

NetworkSpec read_network(const Field& field) {
  if (!field || field.json().is_true() || field.json().is_false())
    return {field.flag(true)};
  if (!field.json().is_object())
    field.fail(R"(must be true, false or {"allow": ["github.com"]})");
  const Section section{field};
  section.allow_only({"allow"});
  if (!section["allow"])
    section.fail(R"(needs "allow", with the hosts that may be reached)");
  NetworkSpec network{false};
  for (const auto& element : section["allow"].elements()) {
    const auto& entry = network.allow.emplace_back(trim(element.text()));
    if (const auto valid = check_allow_entry(entry); !valid && !field.reading().copying())
      element.fail(valid.error().detail);
  }
  return network;
}

std::optional<SandboxSpec> read_sandbox(const Field& field) {
  if (field.json().is_false())
    return std::nullopt;
  if (field.json().is_true())
    return SandboxSpec{};
  if (!field.json().is_object())
    field.fail("must be true, false or an object");
  const Section sandbox{field};
  sandbox.allow_only(sandbox_keys);
  auto network = read_network(sandbox["network"]);
  return SandboxSpec{read_sandbox_paths(sandbox["read"]), read_sandbox_paths(sandbox["write"]),
                     network.open, std::move(network.allow)};
}

} // namespace roomhost::config

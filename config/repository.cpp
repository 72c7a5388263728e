#include <roomhost/config/repository.hpp>

#include <roomhost/config/values.hpp>
#include <roomhost/messages/http_url.hpp>
#include <roomhost/messages/text.hpp>

#include <algorithm>

namespace roomhost::config {
namespace {

std::string_view fault_of(const RepositorySpec& repository) {
  const auto& [url, ref, headers] = repository;
  const bool local = url.starts_with('/') || url.starts_with("file:///");
  if (printable(url) != url || (!local && !HttpUrl::parse(url)))
    return "url must be an http, https or file URL, or an absolute path";
  if (!local && url.find_first_of("?#") != std::string::npos)
    return R"(url must have no query, since git keeps it in the workspace: use "headers" or "ref")";
  if (ref.starts_with('-') || ref.starts_with('+') || printable(ref) != ref ||
      ref.find_first_of(" :") != std::string::npos)
    return "ref must name a branch, a tag or a commit";
  for (const auto& [name, value] : headers)
    if ((name + value).find_first_of("\r\n") != std::string::npos)
      return "headers must hold no line break";
  return {};
}

} // namespace

bool names_a_clone(const Field& field) {
  if (!field.peek("url"))
    return false;
  const Section section{field};
  const auto& members = section.members();
  const auto is_known = [](const auto& each) { return is_among(each.key(), repository_keys); };
  if (std::ranges::count_if(members, std::not_fn(is_known)) == 1)
    refuse_misspelling(*std::ranges::find_if_not(members, is_known), repository_keys);
  return std::ranges::all_of(members, is_known);
}

RepositorySpec read_repository(const Section& section) {
  section.allow_only(repository_keys);
  if (!section["url"])
    section.fail(R"(needs a "url")");
  RepositorySpec repository{std::string{trim(section["url"].text())},
                            std::string{trim(section["ref"].text())},
                            read_headers(section["headers"], InRoom::no)};
  if (const auto fault = fault_of(repository); !fault.empty())
    section.fail(fault);
  return repository;
}

Result<void> check_repository(const RepositorySpec& repository) {
  if (const auto fault = fault_of(repository); !fault.empty())
    return Error{Errc::invalid_config, "repository: " + std::string{fault}};
  return {};
}

} // namespace roomhost::config

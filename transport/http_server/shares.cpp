#include <roomhost/transport/http_server/shares.hpp>

#include <algorithm>

namespace roomhost::httpd {

bool Shares::allows(const Party& party, std::size_t more, std::size_t limit) const {
  const auto account = accounts_.find(party.credential);
  if (account == accounts_.end())
    return true;
  const auto& subjects = account->second.subjects;
  const auto subject = subjects.find(party.subject);
  const auto held = subject == subjects.end() ? 0 : subject->second;
  const auto left = limit - std::min(limit, total_ + more);
  return held <= 7 * left && account->second.total + more <= limit - (limit + 15) / 16;
}

void Shares::add(const Party& party, std::size_t amount) {
  if (amount == 0)
    return;
  auto& account = accounts_[party.credential];
  account.subjects[party.subject] += amount;
  account.total += amount;
  total_ += amount;
}

void Shares::remove(const Party& party, std::size_t amount) {
  if (amount == 0)
    return;
  auto& account = accounts_.at(party.credential);
  total_ -= amount;
  account.total -= amount;
  if ((account.subjects.at(party.subject) -= amount) == 0)
    account.subjects.erase(party.subject);
  if (account.total == 0)
    accounts_.erase(party.credential);
}

} // namespace roomhost::httpd

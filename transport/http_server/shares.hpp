#pragma once

#include <cstddef>
#include <map>
#include <string>

namespace roomhost::httpd {

/// Whom a request is counted against: who sent it, and what it is about.
struct Party {
  std::string credential;
  std::string subject;
};

/// Who holds how much of one allowance. A party may hold seven times what is still free: 7/8 if it
/// is alone, and 7/8 of the rest if it comes second. All of a credential's parties may hold 15/16.
class Shares {
public:
  std::size_t total() const { return total_; }
  bool allows(const Party& party, std::size_t more, std::size_t limit) const;

  void add(const Party& party, std::size_t amount);
  void remove(const Party& party, std::size_t amount);

private:
  struct Account {
    std::size_t total = 0;
    std::map<std::string, std::size_t> subjects;
  };

  std::map<std::string, Account> accounts_;
  std::size_t total_ = 0;
};

} // namespace roomhost::httpd

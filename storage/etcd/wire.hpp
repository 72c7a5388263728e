#pragma once

#include <roomhost/messages/json/writer.hpp>

// etcd's transactions and watches, as its JSON gateway spells them. No I/O.

namespace roomhost::etcd {

/// Counts the changes to all of etcd's keys.
using Revision = Serial<struct RevisionTag>;
using LeaseId = Serial<struct LeaseTag>;

struct Entry {
  std::string key;
  std::string value;
  /// Zero if it is not there, or has just been deleted.
  Revision created;
  Revision modified;
  LeaseId lease;
};

struct Range {
  std::string key;
  /// The first key that is not in it. Empty: it has only `key`.
  std::string end;
  /// Zero: all.
  std::size_t limit = 0;
  bool keys_only = false;
  /// Zero: now.
  Revision at;
};

/// Every key that starts with `folder`, which ends with a slash.
Range under(const std::string& folder);

/// Happens whole or not at all. One that only reads sees all that was acknowledged before it.
class Transaction {
public:
  /// Zero: the key is not there.
  Transaction& if_created(std::string_view key, Revision revision);
  Transaction& if_modified(std::string_view key, Revision revision);

  Transaction& put(std::string_view key, std::string_view value, LeaseId lease = {});
  Transaction& erase(const Range& range);
  Transaction& get(const Range& range);
  /// For when a condition does not hold.
  Transaction& else_get(const std::string& key);

  std::string json() const;

private:
  JsonArray conditions_;
  JsonArray then_;
  JsonArray else_;
};

struct Outcome {
  bool succeeded = false;
  Revision revision;
  /// Changes with etcd's leader.
  std::uint64_t term = 0;
  /// For each `get`, or else for each `else_get`.
  std::vector<std::vector<Entry>> found;

  const std::vector<Entry>& all(std::size_t get) const;
  /// A blank entry if there is none.
  const Entry& one(std::size_t get) const;
};

Outcome read_outcome(JsonView answer);
Entry read_entry(JsonView pair);
/// The gateway sends 64-bit numbers as strings, and leaves zero out.
std::uint64_t read_number(JsonView number);

std::string watch_request(const Range& range, Revision from);

} // namespace roomhost::etcd

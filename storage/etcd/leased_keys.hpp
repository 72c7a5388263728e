#pragma once

#include <roomhost/storage/etcd/mirror.hpp>

namespace roomhost::etcd {

/// The keys that a node has to itself under its lease. A request to etcd may be repeated, or arrive
/// long after it was given up, and still no key is left behind or deleted from under a later
/// holder.
class LeasedKeys {
public:
  LeasedKeys(Client& client, Mirror& mirror) : client_{client}, mirror_{mirror} {}

  /// Forgets every key. Zero: there is no lease now.
  void reset(LeaseId lease);

  /// Yields whether the key was free, once the mirror shows who has it.
  void take(const std::string& key, std::string_view value, Handler<bool> done);
  /// Calls `done` once the key is gone, or the lease. It tries until then.
  void drop(const std::string& key, std::function<void()> done);

  /// When the key was created, which no other holding of it shares. Zero: it is not held.
  Revision held_since(const std::string& key) const;

  /// To be shown every key that might be one of these.
  void notice(const Entry& entry);

private:
  struct Key {
    enum class Phase { taking, held, dropping } phase;
    /// Zero while it is not known.
    Revision created;
    std::function<void()> dropped;
    /// How often etcd has refused to erase it.
    unsigned refusals = 0;
    std::unique_ptr<Alarm> pause;
  };

  void erase(const std::string& key);
  void erase_later(const std::string& key);

  Client& client_;
  Mirror& mirror_;
  LeaseId lease_;
  std::map<std::string, Key> keys_;
};

} // namespace roomhost::etcd

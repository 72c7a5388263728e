#pragma once

#include <roomhost/transport/files/folder.hpp>
#include <roomhost/transport/oauth/record.hpp>

namespace roomhost::oauth {

/// The name of a record's file. It shows nothing of the server, and differs with the key, so a
/// wrong key never overwrites a record.
struct Slot {
  RoomId room;
  std::string name;
};

/// A callback's `state`: the room, the slot and a random part, with dots between them.
std::string new_state(const Slot& slot);
std::optional<Slot> slot_of_state(std::string_view state);

/// The sole right to change a record, among all processes, for as long as this lives.
class HeldRecord {
public:
  HeldRecord(Folder folder, Descriptor lock, Slot slot, std::string key)
      : folder_{std::move(folder)}, lock_{std::move(lock)}, slot_{std::move(slot)}, key_{std::move(
                                                                                        key)} {}

  const Slot& slot() const { return slot_; }

  /// Blocks. A crash leaves the old text or the new. Once the room has been erased it fails, and
  /// makes nothing anew.
  Result<void> save(std::string_view text) const;

  Record record;

private:
  Folder folder_;
  Descriptor lock_;
  Slot slot_;
  std::string key_;
};

using Hold = std::shared_ptr<HeldRecord>;

/// The encrypted records on disk. Every call blocks, and all come from one thread.
class Vault {
public:
  /// Without a `secret`, one is made in the state folder when it is first needed.
  Vault(std::filesystem::path state_dir, std::filesystem::path rooms_dir, std::string secret)
      : state_dir_{std::move(state_dir)}, rooms_dir_{std::move(rooms_dir)}, secret_{std::move(
                                                                                secret)} {}

  /// Makes nothing. A record that is missing, damaged or bound to something else reads as empty.
  Result<Record> read(const Account& account);

  /// Null while another holds it.
  Result<Hold> hold(const Account& account);
  /// The same, but it makes nothing, and fails with `not_found`.
  Result<Hold> hold(const Slot& slot);

private:
  Result<Folder> find(const RoomId& room) const;
  Result<Slot> slot_of(const Account& account);
  Result<void> load_secret();
  Result<Hold> lock(Folder folder, const Slot& slot, int flags);
  Result<Record> load(const Folder& folder, const Slot& slot) const;
  std::string sealing_key() const;

  std::filesystem::path state_dir_;
  std::filesystem::path rooms_dir_;
  std::string secret_;
};

} // namespace roomhost::oauth

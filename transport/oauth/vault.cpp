#include <roomhost/transport/oauth/vault.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/transport/files/state_folder.hpp>
#include <roomhost/transport/oauth/crypto.hpp>
#include <roomhost/transport/oauth/folders.hpp>
#include <roomhost/transport/oauth/sign_ins.hpp>

#include <fmt/core.h>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

namespace roomhost::oauth {
namespace {

constexpr std::string_view record_heading = "roomhost sign-in ";
constexpr std::string_view record_format = "roomhost sign-in 1\n";
constexpr std::string_view key_format = "roomhost sign-in key 1\n";
constexpr std::size_t slot_digits = 32;
constexpr std::size_t longest_vault_file = 8 * mib;

/// Nothing if there is no such file.
Result<std::optional<std::string>> read_vault_file(const Folder& folder, const std::string& name) {
  const Descriptor file{
      openat(folder.descriptor(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)};
  if (!file && errno == ENOENT)
    return {};
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0)
    return storage_error("read", folder.path() / name, errno);
  std::string bytes(std::min<std::size_t>(status.st_size, longest_vault_file), '\0');
  const auto size = ::read(file.get(), bytes.data(), bytes.size());
  if (size < 0)
    return storage_error("read", folder.path() / name, errno);
  bytes.resize(size);
  return std::optional{std::move(bytes)};
}

Result<void> write_draft(const Folder& folder, const std::string& name, std::string_view bytes) {
  if (auto written = folder.write(name, bytes); !written)
    return written;
  const Descriptor file{openat(folder.descriptor(), name.c_str(), O_WRONLY | O_CLOEXEC)};
  if (!file || fsync(file.get()) != 0)
    return storage_error("write", folder.path() / name, errno);
  return {};
}

/// Of two processes that make one at once, the first one's stays.
Result<void> make_key_file(const Folder& state) {
  const auto draft = fmt::format("{}.{}", sign_in_key_file, random_text());
  auto made = write_draft(state, draft, fmt::format("{}{}\n", key_format, random_text()));
  const int at = state.descriptor();
  if (made && ((linkat(at, draft.c_str(), at, sign_in_key_file, 0) != 0 && errno != EEXIST) ||
               fsync(at) != 0))
    made = storage_error("write", state.path() / sign_in_key_file, errno);
  unlinkat(at, draft.c_str(), 0);
  return made;
}

/// A file that is moved to another room or server does not open there.
std::string sealing_context(const Slot& slot) {
  return fmt::format("{}{}/{}", record_format, slot.room.value, slot.name);
}

Record record_for(const Account& account, Record stored) {
  auto binding = binding_of(account.server);
  if (stored.binding != binding)
    return {account.name, std::move(binding)};
  return stored;
}

} // namespace

std::string new_state(const Slot& slot) {
  return fmt::format("{}.{}.{}", slot.room.value, slot.name, random_text());
}

std::optional<Slot> slot_of_state(std::string_view state) {
  state = state.substr(0, state.rfind('.'));
  const auto dot = state.rfind('.');
  if (dot == std::string_view::npos)
    return std::nullopt;
  Slot slot{{std::string{state.substr(0, dot)}}, std::string{state.substr(dot + 1)}};
  if (!slot.room.valid() || slot.name.size() != slot_digits ||
      slot.name.find_first_not_of("0123456789abcdef") != std::string::npos)
    return std::nullopt;
  return slot;
}

Result<void> HeldRecord::save(std::string_view text) const {
  const auto draft = slot_.name + ".new";
  const auto bytes = std::string{record_format} + seal(key_, sealing_context(slot_), text);
  if (auto written = write_draft(folder_, draft, bytes); !written)
    return written;
  const int at = folder_.descriptor();
  if (renameat(at, draft.c_str(), at, slot_.name.c_str()) != 0 || fsync(at) != 0)
    return storage_error("write", folder_.path() / slot_.name, errno);
  return {};
}

Result<Record> Vault::read(const Account& account) {
  const auto folder = find(account.room);
  if (!folder)
    return folder.error().code == Errc::not_found ? Result<Record>{} : folder.error();
  const auto slot = slot_of(account);
  auto stored = slot ? load(*folder, *slot) : slot.error();
  if (!stored)
    return stored;
  return record_for(account, std::move(*stored));
}

Result<Hold> Vault::hold(const Account& account) {
  const auto slot = slot_of(account);
  if (!slot)
    return slot.error();
  if (auto opened = open_state_folder(state_dir_); !opened)
    return opened.error();
  mkdir(rooms_dir_.c_str(), S_IRWXU);
  const auto rooms = Folder::open(rooms_dir_);
  auto folder = rooms ? rooms->make(sign_in_folder({}, account.room)) : rooms.error();
  auto held = folder ? lock(std::move(*folder), *slot, O_CREAT) : folder.error();
  if (held && *held)
    (*held)->record = record_for(account, std::move((*held)->record));
  return held;
}

Result<Hold> Vault::hold(const Slot& slot) {
  auto folder = find(slot.room);
  if (!folder)
    return folder.error();
  if (auto loaded = load_secret(); !loaded)
    return loaded.error();
  return lock(std::move(*folder), slot, 0);
}

Result<Folder> Vault::find(const RoomId& room) const {
  if (access(rooms_dir_.c_str(), F_OK) != 0)
    return Error{Errc::not_found, "there are no rooms"};
  const auto rooms = Folder::open(rooms_dir_);
  return rooms ? rooms->find(sign_in_folder({}, room)) : rooms.error();
}

Result<Slot> Vault::slot_of(const Account& account) {
  if (auto loaded = load_secret(); !loaded)
    return loaded.error();
  const auto digest = keyed_digest(secret_, "slot " + account.name);
  return Slot{account.room, sha256_hex(digest).substr(0, slot_digits)};
}

Result<void> Vault::load_secret() {
  if (!secret_.empty())
    return check_sign_in_key(secret_);
  const auto opened = open_state_folder(state_dir_);
  const auto state = opened ? Folder::open(state_dir_) : opened.error();
  if (!state)
    return state.error();
  if (faccessat(state->descriptor(), sign_in_key_file, F_OK, 0) != 0)
    if (auto made = make_key_file(*state); !made)
      return made;
  const auto file = read_vault_file(*state, sign_in_key_file);
  if (!file)
    return file.error();
  const auto text = file->value_or("");
  const auto secret = text.starts_with(key_format) ? text.substr(key_format.size()) : "";
  if (!check_sign_in_key(trim(secret)))
    return Error{Errc::storage_failed,
                 fmt::format("{} is not a key that this roomhost can read; it was left as it is",
                             printable((state_dir_ / sign_in_key_file).native()))};
  secret_ = trim(secret);
  return {};
}

Result<Hold> Vault::lock(Folder folder, const Slot& slot, int flags) {
  const auto name = slot.name + ".lock";
  Descriptor file{openat(folder.descriptor(), name.c_str(), flags | O_RDWR | O_NOFOLLOW | O_CLOEXEC,
                         S_IRUSR | S_IWUSR)};
  if (!file && errno == ENOENT && flags == 0)
    return Error{Errc::not_found, "there is no such record"};
  if (!file || flock(file.get(), LOCK_EX | LOCK_NB) != 0)
    return errno == EWOULDBLOCK ? Result<Hold>{}
                                : storage_error("lock", folder.path() / name, errno);
  auto stored = load(folder, slot);
  if (!stored)
    return stored.error();
  auto held = std::make_shared<HeldRecord>(std::move(folder), std::move(file), slot, sealing_key());
  held->record = std::move(*stored);
  return held;
}

Result<Record> Vault::load(const Folder& folder, const Slot& slot) const {
  const auto file = read_vault_file(folder, slot.name);
  if (!file)
    return file.error();
  const auto bytes = file->value_or("");
  if (!bytes.starts_with(record_heading) || bytes.size() < record_format.size())
    return {};
  if (!bytes.starts_with(record_format))
    return Error{Errc::storage_failed,
                 fmt::format("{} was written by a newer roomhost; it was left as it is",
                             printable((folder.path() / slot.name).native()))};
  const auto text =
      unseal(sealing_key(), sealing_context(slot), bytes.substr(record_format.size()));
  const auto json = Json::parse(text.value_or(""));
  return json ? read_record(*json) : Record{};
}

std::string Vault::sealing_key() const {
  return keyed_digest(secret_, "seal");
}

} // namespace roomhost::oauth

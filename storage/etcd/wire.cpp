#include <roomhost/storage/etcd/wire.hpp>

#include <roomhost/messages/base64.hpp>

#include <charconv>

namespace roomhost::etcd {
namespace {

JsonObject keys_of(const Range& range) {
  JsonObject keys;
  keys.add("key", to_base64(range.key));
  if (!range.end.empty())
    keys.add("range_end", to_base64(range.end));
  return keys;
}

JsonObject range_request(const Range& range) {
  auto request = keys_of(range);
  request.add("limit", range.limit).add("keys_only", range.keys_only).add("revision", range.at);
  return JsonObject{}.add("request_range", request);
}

} // namespace

Range under(const std::string& folder) {
  auto end = folder;
  ++end.back();
  return {folder, end};
}

Transaction& Transaction::if_created(std::string_view key, Revision revision) {
  conditions_.add(
      keys_of({std::string{key}}).add("target", "CREATE").add("create_revision", revision));
  return *this;
}

Transaction& Transaction::if_modified(std::string_view key, Revision revision) {
  conditions_.add(keys_of({std::string{key}}).add("target", "MOD").add("mod_revision", revision));
  return *this;
}

Transaction& Transaction::put(std::string_view key, std::string_view value, LeaseId lease) {
  auto request = keys_of({std::string{key}});
  request.add("value", to_base64(value)).add("lease", std::to_string(lease.value));
  then_.add(JsonObject{}.add("request_put", request));
  return *this;
}

Transaction& Transaction::erase(const Range& range) {
  then_.add(JsonObject{}.add("request_delete_range", keys_of(range)));
  return *this;
}

Transaction& Transaction::get(const Range& range) {
  then_.add(range_request(range));
  return *this;
}

Transaction& Transaction::else_get(const std::string& key) {
  else_.add(range_request({key}));
  return *this;
}

std::string Transaction::json() const {
  return JsonObject{}
      .add("compare", conditions_)
      .add("success", then_)
      .add("failure", else_)
      .take();
}

const std::vector<Entry>& Outcome::all(std::size_t get) const {
  static const std::vector<Entry> none;
  return get < found.size() ? found[get] : none;
}

const Entry& Outcome::one(std::size_t get) const {
  static const Entry blank;
  return all(get).empty() ? blank : all(get).front();
}

std::uint64_t read_number(JsonView number) {
  const auto digits = number.is_string() ? number.string() : std::string{number.text()};
  std::uint64_t value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

Entry read_entry(JsonView pair) {
  return {from_base64(pair["key"].string()).value_or(""),
          from_base64(pair["value"].string()).value_or(""),
          Revision{read_number(pair["create_revision"])},
          Revision{read_number(pair["mod_revision"])}, LeaseId{read_number(pair["lease"])}};
}

Outcome read_outcome(JsonView answer) {
  const auto header = answer["header"];
  Outcome outcome{answer["succeeded"].is_true(), Revision{read_number(header["revision"])},
                  read_number(header["raft_term"])};
  for (const auto& response : answer["responses"].elements()) {
    const auto range = response["response_range"];
    if (!range.present())
      continue;
    auto& entries = outcome.found.emplace_back();
    for (const auto& pair : range["kvs"].elements())
      entries.push_back(read_entry(pair));
  }
  return outcome;
}

std::string watch_request(const Range& range, Revision from) {
  return JsonObject{}.add("create_request", keys_of(range).add("start_revision", from)).take();
}

} // namespace roomhost::etcd

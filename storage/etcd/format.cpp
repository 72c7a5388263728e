#include <roomhost/storage/etcd/format.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/storage/etcd/layout.hpp>
#include <roomhost/transport/room_queues.hpp>

#include <fmt/core.h>

namespace roomhost::etcd {
namespace {

constexpr std::string_view database_mark = "1+database ";

Range any_under(const std::string& folder) {
  auto range = under(folder);
  range.limit = 1;
  range.keys_only = true;
  return range;
}

} // namespace

std::string format_with_database(std::string_view database_id) {
  return std::string{database_mark}.append(database_id);
}

Result<void> judge_format(const std::string& found, const std::string& ours) {
  if (found == ours)
    return {};
  if (found == plain_format)
    return Error{Errc::storage_failed,
                 "the cluster keeps its turns in etcd: leave out --database, or stop every node "
                 "and bring the turns over with `roomhost migrate --etcd URL --database URL`"};
  if (found.starts_with(database_mark))
    return Error{Errc::storage_failed,
                 ours == plain_format
                     ? "the cluster keeps its turns in PostgreSQL: give the same --database as "
                       "its other nodes"
                     : "the cluster keeps its turns in another database than this --database"};
  return Error{Errc::storage_failed,
               fmt::format("etcd holds rooms in format {}, and this roomhost reads {}; they were "
                           "left untouched",
                           in_quotes(found), plain_format)};
}

void check_format(Client& client, const std::string& ours, Handler<void> done) {
  Transaction mark;
  mark.if_created(layout::format_key, {}).put(layout::format_key, ours);
  const auto judge = [ours, done](const Outcome& outcome) {
    done(outcome.succeeded ? Result<void>{} : judge_format(outcome.one(0).value, ours));
  };
  client.commit(mark.else_get(layout::format_key), unless_failed<Outcome>(done, judge));
}

void survey(Client& client, Handler<Survey> done) {
  Transaction reads;
  reads.get({layout::format_key}).get({layout::head});
  reads.get(any_under(layout::rooms)).get(any_under(layout::nodes));
  client.commit(reads, unless_failed<Outcome>(done, [done](const Outcome& found) {
                  done(Survey{found.one(0), found.one(1).modified, !found.all(2).empty(),
                              !found.all(3).empty(), found.revision});
                }));
}

void change_format(Client& client, const Survey& seen, const std::string& format,
                   Handler<void> done) {
  Transaction change;
  change.if_modified(layout::format_key, seen.format.modified).if_modified(layout::head, seen.head);
  change.put(layout::format_key, format).else_get(layout::format_key);
  const auto judge = [format, done](const Outcome& outcome) {
    if (outcome.succeeded || outcome.one(0).value == format)
      return done({});
    done(Error{Errc::unavailable, "a node used the cluster while its format was to change", true});
  };
  client.commit(change, unless_failed<Outcome>(done, judge));
}

} // namespace roomhost::etcd

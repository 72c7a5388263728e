#include <roomhost/messages/allow_list.hpp>

#include <catch2/catch.hpp>

namespace roomhost::test {
namespace {

HostPort host_port(std::string_view text) {
  const auto parsed = HostPort::parse(text, 0);
  REQUIRE(parsed);
  return *parsed;
}

bool is_listed(const std::vector<std::string>& entries, std::string_view wanted) {
  return static_cast<bool>(AllowList{entries}.check(host_port(wanted)));
}

/// The addresses of example.org:443 that may be dialled, or else the refusal.
std::string admitted(const std::vector<std::string>& entries,
                     const std::vector<std::string>& found) {
  std::vector<Address> addresses;
  addresses.reserve(found.size());
  for (const auto& each : found)
    addresses.push_back(parse_address(each).value());
  const auto kept = AllowList{entries}.admit(host_port("example.org:443"), addresses);
  if (!kept)
    return kept.error().message();
  std::string text;
  for (const auto& each : *kept)
    text += address_text(each) + " ";
  return text;
}

} // namespace

TEST_CASE("an entry that is no host says how to write one", "[S5]") {
  const std::map<std::string, std::vector<std::string>> refused{
      {"it is a URL", {"https://example.org", "tcp://db:5432"}},
      {"a path or a prefix length", {"example.org/path", "10.0.0.0/8"}},
      {"a * can only start a name", {"*", "*:443", "a.*.org", "*example.org", "*.*", "*.10.0.0.1"}},
      {"each part of a name",
       {"", ".", "*.", ":80", ".example.org", "a..org", "a.org..", "a b", "me@a.org", "bücher.de",
        std::string{"a\0b", 3}, std::string(64, 'a')}},
      {"longer than 253", {std::string(254, 'a')}},
      {"four decimal numbers",
       {"0x7f.1", "2130706433", "127.1", "0177.0.0.1", "127.0.0.01", "0X7F000001", "1.2.3.256"}},
      {"in brackets", {"::1", "fe80::1:80", "[::1", "[1.2.3.4]", "[fe80::1%lo]", "[a.org]"}},
      {"from 1 to 65535", {"a.org:", "a.org:0", "a.org:65536", "a.org:+1", "a.org:80-90"}},
      {"proxy and relay", {"127.0.0.1:61080", "localhost:61081", "[::1]:61080", "127.9.9.9:61081"}},
  };
  for (const auto& [advice, entries] : refused)
    for (const auto& entry : entries) {
      CAPTURE(entry);
      const auto checked = check_allow_entry(entry);
      REQUIRE(!checked);
      CHECK(checked.error().code == Errc::invalid_config);
      CHECK_THAT(checked.error().detail, Catch::Contains(advice));
    }
  for (const auto* entry : {"db", "Example.ORG.", "*.example.org:8443", "a_b.1e100.net", "10.0.0.7",
                            "[2001:db8::7]", "[::1]:5432", "localhost", "example.org:61080"})
    CHECK(check_allow_entry(entry));
}

TEST_CASE("a name is listed in any case, and alone means ports 80 and 443", "[S5]") {
  const std::vector<std::string> entries{"Example.org.", "git.test:22"};
  for (const auto* wanted : {"example.org:80", "EXAMPLE.ORG.:443", "git.test:22"})
    CHECK(is_listed(entries, wanted));
  for (const auto* wanted : {"example.org:22", "git.test:443", "www.example.org:443",
                             "anexample.org:443", "example.org.test:443"})
    CHECK(!is_listed(entries, wanted));
  CHECK(AllowList{entries}.check(host_port("Other.test.:443")).error() ==
        Error{Errc::forbidden, "other.test:443 is not on the sandbox's allow-list"});
  CHECK(!is_listed({"*"}, "example.org:443"));
}

TEST_CASE("a pattern lists names at any depth below its own", "[S5]") {
  for (const auto* wanted : {"a.example.org:443", "a.b.c.example.org.:80"})
    CHECK(is_listed({"*.example.org"}, wanted));
  for (const auto* wanted :
       {"example.org:443", "anexample.org:443", "a.example.org:22", "a.example.org.test:443"})
    CHECK(!is_listed({"*.example.org"}, wanted));
}

TEST_CASE("an address is listed in each of its spellings, and localhost is two", "[S5]") {
  CHECK(is_listed({"[2001:DB8:0::7]"}, "[2001:db8::0:7]:443"));
  CHECK(is_listed({"10.0.0.7:81"}, "[::ffff:a00:7]:81"));
  CHECK(!is_listed({"10.0.0.7:81"}, "[64:ff9b::a00:7]:81"));
  CHECK(is_listed({"localhost:81"}, "[::1]:81"));
  CHECK(is_listed({"127.0.0.1:81"}, "localhost:81"));
  CHECK(!is_listed({"localhost:81"}, "127.0.0.2:81"));
  CHECK(!is_listed({"127.0.0.1:81"}, "localhost:82"));

  const auto ports =
      AllowList{{"localhost:81", "127.0.0.2:82", "10.0.0.7:83", "a.localhost:84"}}.loopback_ports();
  CHECK(ports == decltype(ports){{81, {*parse_address("127.0.0.1"), *parse_address("::1")}},
                                 {82, {*parse_address("127.0.0.2")}}});
}

TEST_CASE("an address that is not public is dialled only if it is listed with the port", "[S5]") {
  for (const std::string address : {"127.0.0.1",
                                    "127.9.9.9",
                                    "::1",
                                    "10.0.0.7",
                                    "172.31.0.7",
                                    "192.168.0.7",
                                    "fd00::7",
                                    "169.254.0.7",
                                    "fe80::7",
                                    "0.0.0.0",
                                    "::",
                                    "100.64.0.7",
                                    "224.0.0.7",
                                    "255.255.255.255",
                                    "ff02::7",
                                    "::ffff:10.0.0.7",
                                    "::10.0.0.7",
                                    "64:ff9b::7f00:1",
                                    "64:ff9b:1::a00:7",
                                    "2002:a00:7::",
                                    "2001::7"}) {
    CAPTURE(address);
    const HostPort entry{address_text(*parse_address(address)), 443};
    const auto refusal = "forbidden: example.org:443 leads to an address that is not public, so " +
                         entry.text() + " must be on the sandbox's allow-list too";
    CHECK(admitted({"example.org"}, {address}) == refusal);
    CHECK(admitted({"example.org", HostPort{entry.host, 80}.text()}, {address}) == refusal);
    CHECK(admitted({"example.org", entry.text()}, {address}) == entry.host + " ");
  }
  CHECK(admitted({"example.org"}, {"10.0.0.7", "11.0.0.7", "::1", "2a00::7", "64:ff9b::b00:7"}) ==
        "11.0.0.7 2a00::7 64:ff9b::b00:7 ");
}

} // namespace roomhost::test

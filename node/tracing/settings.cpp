#include <roomhost/node/tracing/settings.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/messages/version.hpp>

#include <boost/url/pct_string_view.hpp>
#include <fmt/core.h>

#include <charconv>

namespace roomhost::tracing {
namespace {

using Pairs = std::map<std::string, std::string>;

/// It keeps sums of times far from overflowing.
constexpr std::uint64_t largest_number = std::numeric_limits<std::int32_t>::max();

/// An empty one counts as unset.
struct Variable {
  std::string name;
  std::string_view value;

  explicit operator bool() const { return !value.empty(); }
  std::string word() const { return to_lower(value); }
  std::vector<std::string> words() const { return split_words(word(), ", "); }
  Error fault(std::string_view rule) const {
    return {Errc::invalid_config, fmt::format("{} {}", name, rule)};
  }
};

std::optional<std::string> percent_decoded_text(std::string_view text) {
  const auto encoded = boost::urls::make_pct_string_view(trim(text));
  if (!encoded)
    return std::nullopt;
  auto decoded = encoded->decode();
  return is_utf8(decoded) ? std::optional{std::move(decoded)} : std::nullopt;
}

Result<Pairs> pairs_in(const Variable& variable) {
  Pairs pairs;
  for (const auto& pair : split_words(variable.value, ",")) {
    const auto equals = pair.find('=');
    const auto key = percent_decoded_text(pair.substr(0, equals));
    const auto value = percent_decoded_text(pair.substr(equals + 1));
    if (equals == std::string::npos || !key || key->empty() || !value)
      return variable.fault("must be a list such as a=b,c=d, with percent-encoded values");
    pairs[*key] = *value;
  }
  return pairs;
}

class SettingsReader {
public:
  SettingsReader(const Environment& environment, std::vector<std::string>& warnings)
      : environment_{environment}, warnings_{warnings} {}

  /// The standard has a default address too, but a node must send nothing unasked.
  bool wants_export() {
    if (get("SDK_DISABLED").word() == "true")
      return false;
    const auto exporters = get("TRACES_EXPORTER");
    if (!exporters)
      return static_cast<bool>(otlp("ENDPOINT"));
    const auto names = exporters.words();
    if (std::ranges::any_of(names, [](auto& name) { return name != "otlp" && name != "none"; }))
      warnings_.push_back(exporters.name +
                          " names an exporter that is ignored: there is only otlp");
    return std::ranges::count(names, "otlp") > 0;
  }

  Result<Settings> read() {
    const auto protocol = otlp("PROTOCOL");
    if (protocol && protocol.word() != "http/protobuf" && protocol.word() != "http/json")
      return protocol.fault("must be http/protobuf or http/json; grpc is not supported");
    auto collector = read_collector();
    if (!collector)
      return collector.error();
    Settings settings{read_tracer(), {}, read_batching(), std::move(*collector)};
    auto& encoding = settings.encoding;
    encoding.protocol = protocol.word() == "http/json" ? Protocol::json : Protocol::protobuf;
    encoding.resource = read_resource();
    for (const std::string prefix : {"ATTRIBUTE_", "SPAN_ATTRIBUTE_"}) {
      read_number(get(prefix + "COUNT_LIMIT"), 0, encoding.most_attributes);
      read_number(get(prefix + "VALUE_LENGTH_LIMIT"), 0, encoding.most_value_bytes);
    }
    return settings;
  }

private:
  Variable get(const std::string& suffix) const {
    auto name = "OTEL_" + suffix;
    const auto found = environment_.find(name);
    return {std::move(name), found == environment_.end() ? "" : trim(found->second)};
  }

  Variable otlp(const std::string& suffix) const {
    auto own = get("EXPORTER_OTLP_TRACES_" + suffix);
    return own ? own : get("EXPORTER_OTLP_" + suffix);
  }

  void ignore(const Error& fault) { warnings_.push_back(fault.detail + ", and is ignored"); }

  template <class Number>
  void read_number(const Variable& variable, std::uint64_t least, Number& number) {
    const auto given = whole_number(variable.value);
    if (given && *given >= least && *given <= largest_number)
      number = static_cast<Number>(*given);
    else if (variable)
      ignore(variable.fault(fmt::format("must be a number from {} to {}", least, largest_number)));
  }

  Result<HttpUrl> read_url() const {
    const auto endpoint = otlp("ENDPOINT");
    auto url = HttpUrl::parse(endpoint ? endpoint.value : "http://localhost:4318");
    if (!url)
      return endpoint.fault("must be an http or https URL");
    if (!get("EXPORTER_OTLP_TRACES_ENDPOINT")) {
      const auto path = url->target.substr(0, url->target.find('?'));
      url->target.insert(path.size(), path.ends_with('/') ? "v1/traces" : "/v1/traces");
    }
    return url;
  }

  Result<Collector> read_collector() {
    auto url = read_url();
    auto headers = pairs_in(otlp("HEADERS"));
    if (!url || !headers)
      return url ? headers.error() : url.error();
    if (!request_head({.url = *url, .headers = *headers}))
      return otlp("HEADERS").fault("has a name or a value that no HTTP header can have");
    const auto file = [&](const char* suffix) { return std::string{otlp(suffix).value}; };
    const auto compression = otlp("COMPRESSION");
    Collector collector{std::move(*url),
                        std::move(*headers),
                        {file("CERTIFICATE"), file("CLIENT_CERTIFICATE"), file("CLIENT_KEY")},
                        compression.word() == "gzip"};
    if (compression && !collector.gzip && compression.word() != "none")
      ignore(compression.fault("must be gzip or none"));
    read_number(otlp("TIMEOUT"), 1, collector.request_timeout);
    read_number(get("BSP_EXPORT_TIMEOUT"), 1, collector.export_timeout);
    return collector;
  }

  Batching read_batching() {
    Batching batching;
    read_number(get("BSP_MAX_QUEUE_SIZE"), 1, batching.queue_spans);
    read_number(get("BSP_MAX_EXPORT_BATCH_SIZE"), 1, batching.batch_spans);
    read_number(get("BSP_SCHEDULE_DELAY"), 0, batching.delay);
    batching.batch_spans = std::min(batching.batch_spans, batching.queue_spans);
    return batching;
  }

  Pairs read_resource() {
    auto given = pairs_in(get("RESOURCE_ATTRIBUTES"));
    if (!given)
      ignore(given.error());
    auto resource = given ? std::move(*given) : Pairs{};
    if (const auto name = get("SERVICE_NAME"))
      resource["service.name"] = printable(name.value);
    resource.emplace("service.name", "roomhost");
    resource.emplace("service.version", version());
    return resource;
  }

  double read_ratio() {
    const auto given = get("TRACES_SAMPLER_ARG");
    const auto* end = given.value.data() + given.value.size();
    double ratio = -1;
    if (std::from_chars(given.value.data(), end, ratio).ptr == end && ratio >= 0 && ratio <= 1)
      return ratio;
    if (given)
      ignore(given.fault("must be a number from 0 to 1"));
    return 1;
  }

  void read_sampler(TracerOptions& options) {
    constexpr std::string_view parent_based = "parentbased_";
    const auto sampler = get("TRACES_SAMPLER");
    const bool follows = sampler.word().starts_with(parent_based);
    const auto name = sampler.word().substr(follows ? parent_based.size() : 0);
    if (is_among(name, {"always_on", "always_off", "traceidratio"})) {
      options.parent_based = follows;
      options.sample_ratio = name == "traceidratio" ? read_ratio() : name == "always_on" ? 1 : 0;
    } else if (sampler) {
      ignore(sampler.fault("must be always_on, always_off or traceidratio, or one of those after "
                           "parentbased_"));
    }
  }

  TracerOptions read_tracer() {
    TracerOptions options;
    read_sampler(options);
    options.captures_content = is_among(get("INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT").word(),
                                        {"true", "span_only", "span_and_event"});
    const auto propagators = get("PROPAGATORS");
    const auto names = propagators.words();
    options.propagates = !propagators || std::ranges::count(names, "tracecontext") > 0;
    if (!std::ranges::all_of(names, [](auto& name) {
          return is_among(name, {"tracecontext", "baggage", "none"});
        }))
      warnings_.push_back(propagators.name +
                          " names a format that is ignored: there is only tracecontext");
    return options;
  }

  const Environment& environment_;
  std::vector<std::string>& warnings_;
};

} // namespace

std::optional<Settings> read_settings(const Environment& environment,
                                      std::vector<std::string>& warnings) {
  SettingsReader reader{environment, warnings};
  if (!reader.wants_export())
    return std::nullopt;
  auto settings = reader.read();
  if (settings)
    return std::move(*settings);
  warnings.push_back("no traces are exported: " + settings.error().detail);
  return std::nullopt;
}

} // namespace roomhost::tracing

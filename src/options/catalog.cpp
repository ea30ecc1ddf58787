#include "cobol_fdw/options/catalog.hpp"

#include <algorithm>
#include <array>

#include "cobol_fdw/base/converter.hpp"
#include "cobol_fdw/base/limits.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/options/remote.hpp"
#include "cobol_fdw/options/value.hpp"

namespace cobol_fdw {
namespace {

// Where an option's value goes. The defaults are in the structs themselves.
struct Target {
  TableOptions& table;
  ColumnOptions& column;
  ValueOptions& values;  // the table's or the column's
  Scope scope;
  Credentials* credentials = nullptr;  // of a user mapping
};

constexpr unsigned bit(Scope scope) {
  return 1U << static_cast<unsigned>(scope);
}
constexpr unsigned kServer = bit(Scope::Server);
constexpr unsigned kTable = bit(Scope::Table);
constexpr unsigned kColumn = bit(Scope::Column);
constexpr unsigned kMapping = bit(Scope::Mapping);

struct Option {
  std::string_view name;
  unsigned scopes;
  void (*store)(const OptionValue&, Target&);
  OptionTraits traits = {};
};

constexpr OptionTraits names_input(Privilege privilege) {
  return {OptionTraits::Input::Names, privilege};
}

constexpr OptionTraits kSecret = {.is_secret = true};

// These are in the order of RdwStyle.
const std::vector<std::string>& rdw_names() {
  static const std::vector<std::string> names = {
      "ibm", "gnucobol", "zowe", "cobrix", "little_endian", "microfocus", "fujitsu", "halfword"};
  return names;
}

constexpr auto kLongestRecord = static_cast<int64_t>(kMaxRecordBytes);

void store_record_length(const OptionValue& value, Target& target) {
  const int64_t length = value.count(1);
  if (length > kLongestRecord) {
    throw Error(ErrorKind::LimitExceeded,
                concat("record_length is more than the limit of ", kMaxRecordBytes >> 20, " MiB"));
  }
  target.table.records.length = length;
}

void store_null_if(const OptionValue& value, Target& target) {
  NullIf null_if{.set_on_column = target.scope == Scope::Column};
  constexpr std::array<bool NullIf::*, 4> kFlags = {&NullIf::spaces, &NullIf::low_values,
                                                    &NullIf::high_values, nullptr};
  const auto chosen = value.indexes_in({"spaces", "low_values", "high_values", "none"});
  for (const size_t index : chosen) {
    if (null_if.first == nullptr) null_if.first = kFlags.at(index);
    if (kFlags.at(index) != nullptr) {
      null_if.*kFlags.at(index) = true;
    } else if (chosen.size() > 1) {
      throw value.invalid("The value none must stand alone.");
    }
  }
  target.values.null_if = null_if;
}

void store_include(const OptionValue& value, Target& target) {
  std::vector<std::string> words = {"groups", "conditions"};
  const size_t first_metadata = words.size();
  words.insert(words.end(), metadata_names().begin(), metadata_names().end());

  ShapeOptions& shape = target.table.shape;
  shape.include_groups = shape.include_conditions = false;
  shape.include_metadata.clear();
  for (const size_t index : value.indexes_in(words)) {
    if (index < first_metadata) {
      (index == 0 ? shape.include_groups : shape.include_conditions) = true;
    } else {
      shape.include_metadata.push_back(static_cast<MetadataColumn>(index - first_metadata));
    }
  }
}

void store_dialect(const OptionValue& value, Target& target) {
  TableOptions& table = target.table;
  const auto dialect = table.layout.dialect =
      value.choice<Dialect>({{"ibm", Dialect::Ibm},
                             {"gnucobol", Dialect::Gnucobol},
                             {"microfocus", Dialect::Microfocus}});
  table.values.byte_order_is_set = table.values.float_format_is_set = true;
  if (dialect == Dialect::Ibm) {
    table.layout.odo = Odo::Slide;
    return;
  }
  const bool is_gnucobol = dialect == Dialect::Gnucobol;
  table.values.encoding = "latin1";
  table.values.byte_order = ByteOrder::Mixed;
  table.values.float_format = FloatFormat::Ieee;
  table.layout.binary_size = is_gnucobol ? BinarySize::BytesAndWords : BinarySize::AnyBytes;
  table.layout.odo = Odo::Max;
  table.records.rdw = is_gnucobol ? RdwStyle::Gnucobol : RdwStyle::Microfocus;
}

void store_odo(const OptionValue& value, Target& target) {
  target.table.layout.odo = value.choice<Odo>({{"slide", Odo::Slide}, {"max", Odo::Max}});
  target.table.odo_is_set = true;
}

void store_zoned_signs(const OptionValue& value, Target& target) {
  const std::string name = to_lower(strip(value.text()));
  if (name != "fujitsu" && !is_ebcdic(value.encoding())) {
    throw value.invalid("Give fujitsu, or the EBCDIC code page that the file was converted from.");
  }
  target.values.zoned_signs = name;
}

void store_byte_order(const OptionValue& value, Target& target) {
  target.values.byte_order = value.choice<ByteOrder>(
      {{"big", ByteOrder::Big}, {"little", ByteOrder::Little}, {"mixed", ByteOrder::Mixed}});
  target.values.byte_order_is_set = true;
}

void store_float_format(const OptionValue& value, Target& target) {
  target.values.float_format =
      value.choice<FloatFormat>({{"hex", FloatFormat::Hex}, {"ieee", FloatFormat::Ieee}});
  target.values.float_format_is_set = true;
}

void store_updatable(const OptionValue& value, Target& target) {
  TableOptions& table = target.table;
  (target.scope == Scope::Server ? table.server_is_updatable : table.table_is_updatable) =
      value.boolean();
}

void store_directory(const OptionValue& value, Target& target) {
  if (is_url(value.text())) directory_url(value.text());
  target.table.input.directory = value.text();
}

void store_endpoint(const OptionValue& value, Target& target) {
  endpoint_url(value.text());
  target.table.input.remote.endpoint = value.text();
}

void store_region(const OptionValue& value, Target& target) {
  if (!is_word(value.text(), "-_")) throw value.invalid("Give a name such as eu-west-1.");
  target.table.input.remote.region = value.text();
}

void store_ca_file(const OptionValue& value, Target& target) {
  if (!value.text().starts_with('/')) throw value.invalid("Give an absolute path.");
  target.table.input.remote.ca_file = value.text();
}

void store_host_key(const OptionValue& value, Target& target) {
  if (host_keys_in(value.text()).empty()) {
    throw value.invalid("Give the host's public keys, as ssh-keyscan prints them.");
  }
  target.table.input.remote.host_key = value.text();
}

// The error does not quote the value, since a URL may hold a password.
const std::string& path_in(const OptionValue& value) {
  if (!is_url(value.text())) return value.text();
  throw Error(ErrorKind::OptionValue, "a table cannot name a URL")
      .with_hint("Make the URL the directory of a server, and give a path relative to it.");
}

// A line end would let the value add a header or a command to a request.
const std::string& line_in(const OptionValue& value) {
  if (!has_control_character(value.text())) return value.text();
  throw value.invalid("The value cannot hold a control character.");
}

// clang-format off
#define STORE(place, ...) [](const OptionValue& value, Target& target) { target.place = __VA_ARGS__; }

constexpr Option kOptions[] = {
    // Where the bytes are.
    {"directory", kServer, store_directory, names_input(Privilege::ReadFiles)},
    {"copybook", kTable, STORE(table.input.copybook, path_in(value)),
        names_input(Privilege::ReadFilesIfAbsolute)},
    {"copybook_text", kTable, STORE(table.input.copybook_text, value.text()), {OptionTraits::Input::Holds}},
    {"filename", kTable, STORE(table.input.filename, path_in(value)),
        names_input(Privilege::ReadFilesIfAbsolute)},
    {"program", kTable, STORE(table.input.program, value.text()), names_input(Privilege::ExecutePrograms)},
    {"allow_empty", kServer | kTable, STORE(table.input.allow_empty, value.boolean())},
    {"updatable", kServer | kTable, store_updatable, {.privilege = Privilege::WriteFilesIfTrue}},
    {"compression", kServer | kTable, STORE(table.input.compression, value.choice<Compression>(
        {{"none", Compression::None}, {"gzip", Compression::Gzip}, {"bzip2", Compression::Bzip2},
         {"zstd", Compression::Zstd}}))},
    {"slice", kTable, STORE(table.input.slice, value.slice())},

    // How a URL is reached. A private key is easily pasted as host_key, so no error quotes that.
    {"endpoint", kServer, store_endpoint, names_input(Privilege::ReadFiles)},
    {"region", kServer, store_region},
    {"ca_file", kServer, store_ca_file, names_input(Privilege::ReadFiles)},
    {"host_key", kServer, store_host_key, kSecret},
    {"zos", kServer, STORE(table.input.remote.zos, value.boolean())},
    {"timeout", kServer, STORE(table.input.remote.timeout_seconds, value.integer(1, 86'400))},
    {"user", kMapping, STORE(credentials->user, line_in(value)), kSecret},
    {"password", kMapping, STORE(credentials->password, line_in(value)), kSecret},
    {"private_key", kMapping, STORE(credentials->private_key, value.text()), kSecret},
    {"token", kMapping, STORE(credentials->token, line_in(value)), kSecret},
    {"access_key_id", kMapping, STORE(credentials->access_key_id, line_in(value)), kSecret},
    {"secret_access_key", kMapping, STORE(credentials->secret_access_key, line_in(value)), kSecret},
    {"session_token", kMapping, STORE(credentials->session_token, line_in(value)), kSecret},

    // The copybook.
    {"copybook_format", kServer | kTable, STORE(table.copybook.format, value.choice<CopybookFormat>(
        {{"auto", CopybookFormat::Auto}, {"standard", CopybookFormat::Standard},
         {"free", CopybookFormat::Free}}))},
    {"copybook_encoding", kServer | kTable, STORE(table.copybook.encoding, value.encoding())},
    {"replacing", kTable, STORE(table.copybook.replacing, value.text())},
    {"decimal_point", kServer | kTable, STORE(table.copybook.decimal_point,
        value.choice<DecimalPoint>({{"period", DecimalPoint::Period}, {"comma", DecimalPoint::Comma}}))},
    {"dialect", kServer | kTable, store_dialect},
    {"binary_size", kServer | kTable, STORE(table.layout.binary_size, value.choice<BinarySize>(
        {{"2-4-8", BinarySize::Words}, {"1-2-4-8", BinarySize::BytesAndWords},
         {"1-8", BinarySize::AnyBytes}}))},
    {"trunc", kServer | kTable, STORE(table.layout.trunc, value.choice<Trunc>(
        {{"std", Trunc::Std}, {"bin", Trunc::Bin}}))},
    {"odo", kServer | kTable, store_odo},
    {"nsymbol", kServer | kTable, STORE(table.layout.nsymbol, value.choice<Nsymbol>(
        {{"national", Nsymbol::National}, {"dbcs", Nsymbol::Dbcs}}))},
    {"varchar", kServer | kTable, STORE(table.layout.varchar, value.choice<Varchar>(
        {{"padded", Varchar::Padded}, {"unpadded", Varchar::Unpadded}}))},
    {"null_indicators", kServer | kTable, STORE(table.layout.null_indicators,
        value.choice<NullIndicators>(
            {{"before", NullIndicators::Before}, {"after", NullIndicators::After}}))},

    // Records.
    {"record_format", kServer | kTable, STORE(table.records.format, value.choice<RecordFormat>(
        {{"fb", RecordFormat::Fixed}, {"f", RecordFormat::Fixed}, {"vb", RecordFormat::Variable},
         {"v", RecordFormat::Variable}, {"vbs", RecordFormat::Variable},
         {"text", RecordFormat::Text}, {"computed", RecordFormat::Computed}}))},
    {"record_length", kTable, store_record_length},
    {"record_length_field", kTable, STORE(table.records.length_field, value.text())},
    {"rdw", kServer | kTable, STORE(table.records.rdw, static_cast<RdwStyle>(value.index_in(rdw_names())))},
    {"length_adjustment", kTable,
        STORE(table.records.length_adjustment, value.integer(-kLongestRecord, kLongestRecord))},
    {"blocked", kServer | kTable, STORE(table.records.blocked, value.choice<Blocked>(
        {{"auto", Blocked::Auto}, {"true", Blocked::Yes}, {"false", Blocked::No}}))},
    {"block_size", kServer | kTable, STORE(table.records.block_size, value.integer(8, kLongestRecord))},
    {"header_bytes", kTable, STORE(table.records.header_bytes, value.count(0))},
    {"trailer_bytes", kTable, STORE(table.records.trailer_bytes, value.count(0))},
    {"header_records", kTable, STORE(table.records.header_records, value.count(0))},
    {"trailer_records", kTable, STORE(table.records.trailer_records, value.count(0))},
    {"widths", kServer | kTable, STORE(table.records.widths, value.choice<Widths>(
        {{"bytes", Widths::Bytes}, {"characters", Widths::Characters}}))},
    {"line_end", kServer | kTable, STORE(table.records.line_end, value.choice<LineEnd>(
        {{"lf", LineEnd::Lf}, {"crlf", LineEnd::Crlf}, {"cr", LineEnd::Cr}}))},
    {"line_escape", kServer | kTable, STORE(table.records.line_escape, value.choice<LineEscape>(
        {{"none", LineEscape::None}, {"null", LineEscape::Null}}))},

    // Values.
    {"encoding", kServer | kTable | kColumn, STORE(values.encoding, value.encoding())},
    {"comp3_validation", kServer | kTable | kColumn, STORE(values.comp3_validation,
        value.choice<Comp3Validation>(
            {{"strict", Comp3Validation::Strict}, {"lenient", Comp3Validation::Lenient},
             {"unchecked", Comp3Validation::Unchecked}, {"hardware", Comp3Validation::Hardware}}))},
    {"zoned_validation", kServer | kTable | kColumn, STORE(values.zoned_validation,
        value.choice<ZonedValidation>({{"standard", ZonedValidation::Standard},
            {"hardware", ZonedValidation::Hardware}, {"strict", ZonedValidation::Strict}}))},
    {"zoned_signs", kServer | kTable | kColumn, store_zoned_signs},
    {"byte_order", kServer | kTable | kColumn, store_byte_order},
    {"float_format", kServer | kTable | kColumn, store_float_format},
    {"first_year", kServer | kTable | kColumn, STORE(values.first_year, value.integer(1, 9900))},
    {"trim", kServer | kTable | kColumn, STORE(values.trim, value.choice<Trim>(
        {{"right", Trim::Right}, {"none", Trim::None}, {"left", Trim::Left}, {"both", Trim::Both}}))},
    {"null_if", kServer | kTable | kColumn, store_null_if},
    {"on_error", kServer | kTable, STORE(table.on_error, value.choice<OnError>(
        {{"stop", OnError::Stop}, {"null", OnError::Null}, {"skip", OnError::Skip}}))},
    {"reject_limit", kServer | kTable, STORE(table.reject_limit, value.count(0))},
    {"control", kTable, STORE(table.control, value.text())},
    {"missing_fields", kServer | kTable, STORE(table.missing_fields, value.choice<MissingFields>(
        {{"error", MissingFields::Error}, {"null", MissingFields::Null}}))},
    {"omitted_fields", kTable, STORE(table.omitted_fields, value.text())},

    // Rows and columns.
    {"occurs", kServer | kTable, STORE(table.shape.occurs, value.choice<OccursAs>(
        {{"columns", OccursAs::Columns}, {"arrays", OccursAs::Arrays}}))},
    {"unnest", kTable, STORE(table.shape.unnest, value.text())},
    {"fillers", kServer | kTable, STORE(table.shape.fillers, value.choice<Fillers>(
        {{"keep", Fillers::Keep}, {"drop", Fillers::Drop}}))},
    {"include", kServer | kTable, store_include},
    {"rules", kTable, STORE(table.shape.rules, value.text())},
    {"layout", kTable, STORE(table.shape.layouts, value.list())},
    {"parent", kTable, STORE(table.shape.parents, value.list())},

    // One column.
    {"field", kColumn, STORE(column.field, value.text())},
    {"source", kColumn, STORE(column.source, static_cast<MetadataColumn>(value.index_in(metadata_names())))},
    {"picture", kColumn, STORE(column.picture, value.text())},
    {"conversion", kColumn, STORE(values.as_hex, value.choice<bool>({{"hex", true}}))},
    {"format", kColumn, STORE(values.date_format, value.text())},
    {"null_when", kColumn, STORE(column.null_when, value.text())},
    {"place", kColumn, STORE(column.place, value.text())},
};

#undef STORE
// clang-format on

const Option* find_option(std::string_view name) {
  const Option* option = std::ranges::find(kOptions, name, &Option::name);
  return option != std::end(kOptions) ? option : nullptr;
}

Error unknown_option(const std::string& name, Scope scope) {
  const std::vector<std::string> names = option_names(scope);
  return Error(ErrorKind::OptionName, concat("invalid option ", quote(name)))
      .with_hint(names.empty()
                     ? "There are no valid options in this context."
                     : concat("Valid options in this context are: ", join(names, ", "), "."));
}

void store(const Settings& settings, Target target) {
  for (const Setting& setting : settings) {
    const Option* option = find_option(setting.name);
    if (option == nullptr || (option->scopes & bit(target.scope)) == 0) {
      throw unknown_option(setting.name, target.scope);
    }
    option->store(OptionValue(setting, option->traits.is_secret), target);
  }
}

void refuse_both(bool both, std::string_view one, std::string_view other) {
  if (!both) return;
  throw Error(ErrorKind::OptionValue,
              concat("options ", quote(one), " and ", quote(other), " cannot be used together"));
}

void check_table(const InputOptions& input) {
  refuse_both(input.copybook && input.copybook_text, "copybook", "copybook_text");
  refuse_both(input.filename && input.program, "filename", "program");
  if (!input.copybook && !input.copybook_text) {
    throw Error(ErrorKind::OptionValue, R"(option "copybook" or "copybook_text" is required)");
  }
}

void check_mapping(const Credentials& mapping) {
  refuse_both(!mapping.password.empty() && !mapping.token.empty(), "password", "token");
  const bool has_id = !mapping.access_key_id.empty();
  if (has_id == mapping.secret_access_key.empty() || (!has_id && !mapping.session_token.empty())) {
    throw Error(ErrorKind::OptionValue,
                R"(options "access_key_id" and "secret_access_key" are both required)");
  }
}

void check_column(const ColumnOptions& column) {
  refuse_both(column.source && column.field, "source", "field");
  refuse_both(column.source && column.picture, "source", "picture");
  refuse_both(column.source && column.null_when, "source", "null_when");
  refuse_both(column.values.as_hex && column.values.date_format, "conversion", "format");
}

void note_descriptors(TableOptions& options) {
  RemoteOptions& remote = options.input.remote;
  remote.wants_descriptors = remote.zos && options.record_format() == RecordFormat::Variable;
}

}  // namespace

OptionTraits traits_of(std::string_view name) {
  const Option* option = find_option(name);
  return option != nullptr ? option->traits : OptionTraits{};
}

std::vector<std::string> option_names(Scope scope) {
  std::vector<std::string> names;
  for (const Option& option : kOptions) {
    if ((option.scopes & bit(scope)) != 0) names.emplace_back(option.name);
  }
  return names;
}

void check_settings(Scope scope, const Settings& settings) {
  TableOptions table;
  ColumnOptions column;
  Credentials credentials;
  store(settings, {table, column, column.values, scope, &credentials});
  if (scope == Scope::Server) check_remote_settings(table.input, settings);
  if (scope == Scope::Table) {
    check_table(table.input);
    refuse_both(table.input.program && table.input.allow_empty, "program", "allow_empty");
  }
  check_column(column);
  check_mapping(credentials);
}

Credentials credentials_of(const Settings& mapping) {
  TableOptions table;
  ColumnOptions column;
  Credentials credentials;
  store(mapping, {table, column, column.values, Scope::Mapping, &credentials});
  return credentials;
}

InputOptions named_inputs(const Settings& table) {
  Settings named = table;
  std::erase_if(named, [](const Setting& one) {
    return traits_of(one.name).input != OptionTraits::Input::Names;
  });
  return with_settings({}, named).input;
}

TableOptions table_options(const Settings& server, const Settings& table) {
  TableOptions options;
  ColumnOptions unused;
  // The dialect only gives defaults, so it is stored before every other option.
  Settings dialect;
  Settings others[] = {server, table};
  for (Settings& settings : others) {
    const auto found = std::ranges::find(settings, "dialect", &Setting::name);
    if (found == settings.end()) continue;
    dialect = {*found};
    settings.erase(found);
  }
  store(dialect, {options, unused, options.values, Scope::Table});
  store(others[0], {options, unused, options.values, Scope::Server});
  store(others[1], {options, unused, options.values, Scope::Table});
  for (const Setting& setting : table) options.own.insert(setting.name);
  // A server's tables of fixed records seldom share the blocks of its variable ones.
  if (options.record_format() != RecordFormat::Variable && !options.own.contains("blocked")) {
    options.records.blocked = Blocked::Auto;
  }
  check_table(options.input);
  note_descriptors(options);
  return options;
}

TableOptions with_settings(TableOptions options, const Settings& table) {
  ColumnOptions unused;
  Settings ordered = table;
  std::stable_partition(ordered.begin(), ordered.end(),
                        [](const Setting& one) { return one.name == "dialect"; });
  store(ordered, {options, unused, options.values, Scope::Table});
  for (const Setting& setting : table) options.own.insert(setting.name);
  note_descriptors(options);
  return options;
}

ColumnOptions column_options(const TableOptions& table, const Settings& column) {
  TableOptions unused;
  ColumnOptions options;
  options.values = table.values;
  options.values.encoding = table.encoding();
  store(column, {unused, options, options.values, Scope::Column});
  return options;
}

const std::vector<std::string>& metadata_names() {
  static const std::vector<std::string> names = {
      "record_number", "record_offset",        "record_length", "record", "record_sha1", "filename",
      "layout",        "parent_record_number", "slice",         "errors", "json"};
  return names;
}

std::string_view format_name(RecordFormat format) {
  constexpr std::string_view kNames[] = {"fb", "vb", "text", "computed"};
  return kNames[static_cast<size_t>(format)];
}

std::string_view rdw_name(RdwStyle style) {
  return rdw_names().at(static_cast<size_t>(style));
}

}  // namespace cobol_fdw

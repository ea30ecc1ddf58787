// From options as SQL gives them to typed values.

#include "cobol_fdw/options/catalog.hpp"

#include <gtest/gtest.h>

#include "cobol_fdw/options/value.hpp"

namespace cobol_fdw {
namespace {

Settings with_copybook(Settings settings) {
  settings.push_back({"copybook", "a.cpy"});
  return settings;
}

TableOptions table(const Settings& settings, const Settings& server = {}) {
  return table_options(server, with_copybook(settings));
}

std::optional<ErrorKind> refusal(Scope scope, const Settings& settings) {
  try {
    check_settings(scope, scope == Scope::Table ? with_copybook(settings) : settings);
  } catch (const Error& error) {
    return error.kind;
  }
  return std::nullopt;
}

TEST(Options, DefaultToZOs) {
  const TableOptions options = table({});
  EXPECT_EQ(options.record_format(), RecordFormat::Fixed);
  EXPECT_EQ(options.encoding(), "cp037");
  EXPECT_EQ(options.values.comp3_validation, Comp3Validation::Strict);
  EXPECT_EQ(options.values.float_format, FloatFormat::Hex);
  EXPECT_EQ(options.on_error, OnError::Stop);
}

TEST(Options, LinesDefaultToUtf8) {
  EXPECT_EQ(column_options(table({{"record_format", "text"}}), {}).values.encoding, "UTF-8");
  EXPECT_EQ(table({{"record_format", "text"}}, {{"encoding", "cp500"}}).encoding(), "cp500");
}

TEST(Options, NearestWins) {
  const TableOptions options =
      table({{"trim", "left"}, {"byte_order", "mixed"}},
            {{"trim", "none"}, {"byte_order", "little"}, {"float_format", "ieee"}});
  const ValueOptions values = column_options(options, {{"trim", "both"}}).values;
  EXPECT_EQ(values.trim, Trim::Both);
  EXPECT_EQ(values.byte_order, ByteOrder::Mixed);
  EXPECT_EQ(values.float_format, FloatFormat::Ieee);
}

TEST(Options, NearerListReplacesFartherOne) {
  const ShapeOptions shape =
      table({{"include", "Slice, errors, slice"}}, {{"include", "groups, record"}}).shape;
  EXPECT_FALSE(shape.include_groups);
  EXPECT_EQ(shape.include_metadata, (std::vector{MetadataColumn::Slice, MetadataColumn::Errors}));
}

TEST(Options, NullIfKnowsWhereItWasSet) {
  const TableOptions options = table({{"null_if", "spaces"}});
  EXPECT_FALSE(column_options(options, {}).values.null_if.value().set_on_column);
  const NullIf own = column_options(options, {{"null_if", "low_values"}}).values.null_if.value();
  EXPECT_TRUE(own.set_on_column);
  EXPECT_TRUE(own.low_values);
  EXPECT_FALSE(own.spaces);
}

TEST(Options, OnlyPathsKeepTheirCaseAndSpaces) {
  const TableOptions options = table({{"record_format", " VBS "},
                                      {"slice", " 2 / 8 "},
                                      {"length_adjustment", "+4"},
                                      {"filename", "Jan 1.DAT "}});
  EXPECT_EQ(options.record_format(), RecordFormat::Variable);
  EXPECT_EQ(options.input.slice.number, 2U);
  EXPECT_EQ(options.input.slice.count, 8U);
  EXPECT_EQ(options.records.length_adjustment, 4);
  EXPECT_EQ(options.input.filename, "Jan 1.DAT ");
}

TEST(Options, NumbersAreWholeAndInRange) {
  for (const char* text : {"", "0", "-1", "+-1", "1.0", "1e3", "0x10", "18446744073709551617"}) {
    EXPECT_EQ(refusal(Scope::Table, {{"record_length", text}}), ErrorKind::OptionValue) << text;
  }
  EXPECT_EQ(refusal(Scope::Table, {{"record_length", "16777216"}}), std::nullopt);
  EXPECT_EQ(refusal(Scope::Table, {{"record_length", "16777217"}}), ErrorKind::LimitExceeded);
}

// An option that puts free text into InputOptions must say so, and so cannot go unchecked.
TEST(Options, EachThatNamesAnInputNeedsAPrivilege) {
  int inputs = 0;
  for (const Scope scope : {Scope::Server, Scope::Table, Scope::Column}) {
    for (const std::string& name : option_names(scope)) {
      const OptionTraits traits = traits_of(name);
      if (traits.input == OptionTraits::Input::Names) {
        EXPECT_NE(traits.privilege, Privilege::None) << name;
      }
      const Settings settings = {{name, name == "endpoint" ? "https://host" : "/some/path"}};
      if (scope == Scope::Column ||
          (traits.input == OptionTraits::Input::None && refusal(scope, settings))) {
        continue;
      }
      const TableOptions options =
          scope == Scope::Server ? table({}, settings) : with_settings(table({}), settings);
      const bool sets_input = options.input != table({}).input;
      EXPECT_EQ(traits.input != OptionTraits::Input::None, sets_input) << name;
      inputs += sets_input;
    }
  }
  EXPECT_GE(inputs, 5);
}

TEST(Options, AnErrorDoesNotQuoteASecret) {
  const Setting setting{"key", "sesame"};
  EXPECT_EQ(OptionValue(setting, true).invalid("").message, R"(invalid value for option "key")");
  EXPECT_EQ(OptionValue(setting, false).invalid("").message,
            R"(invalid value for option "key": "sesame")");
}

// The privilege checks rely on this.
TEST(Options, EachPathHasOneScope) {
  for (const Scope scope : {Scope::Wrapper, Scope::Server, Scope::Column}) {
    for (const char* name : {"copybook", "filename", "program"}) {
      EXPECT_EQ(refusal(scope, {{name, "a"}}), ErrorKind::OptionName) << name;
    }
  }
  for (const Scope scope : {Scope::Wrapper, Scope::Table, Scope::Column}) {
    EXPECT_EQ(refusal(scope, {{"directory", "/a"}}), ErrorKind::OptionName);
  }
}

}  // namespace
}  // namespace cobol_fdw

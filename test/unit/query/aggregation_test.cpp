#include <gtest/gtest.h>

#include <random>
#include <set>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/query/aggregator.hpp"
#include "stand_in_server.hpp"
#include "test/unit/scan/stand_in_host.hpp"

namespace cobol_fdw::query {
namespace {

using decode::Form;
using decode::Status;
using decode::Values;
using Codes = std::vector<uint32_t>;
using Texts = std::vector<std::optional<std::string>>;

std::string shown(Threshold threshold) {
  return to_string(Decimal{threshold.floor}) + (threshold.is_exact ? "" : " and a bit");
}

TEST(Threshold, IsInTheUnitsOfTheColumn) {
  EXPECT_EQ(shown(threshold_of("12", 2)), "1200");
  EXPECT_EQ(shown(threshold_of("-0.5", 2)), "-50");
  EXPECT_EQ(shown(threshold_of("1.2500", 2)), "125");
  EXPECT_EQ(shown(threshold_of(std::string(38, '9'), 0)), std::string(38, '9'));
}

TEST(Threshold, RoundsDown) {
  EXPECT_EQ(shown(threshold_of("1.259", 2)), "125 and a bit");
  EXPECT_EQ(shown(threshold_of("-1.251", 2)), "-126 and a bit");
  EXPECT_EQ(shown(threshold_of("-0.0001", 0)), "-1 and a bit");
}

TEST(Threshold, OfAHugeNumberIsBeyondEveryValue) {
  for (const std::string& number : {std::string(60, '9'), "2" + std::string(36, '0')}) {
    EXPECT_GT(threshold_of(number, 2).floor, kPowersOfTen[kMaxDigits]);
    EXPECT_LT(threshold_of("-" + number, 2).floor, -kPowersOfTen[kMaxDigits]);
  }
  EXPECT_GT(threshold_of("NaN", 0).floor, kPowersOfTen[kMaxDigits]);
  EXPECT_GT(threshold_of("Infinity", 0).floor, kPowersOfTen[kMaxDigits]);
  EXPECT_LT(threshold_of("-Infinity", 0).floor, -kPowersOfTen[kMaxDigits]);
}

Values text_values(const Texts& texts) {
  Values values;
  values.reset(Form::Text, texts.size());
  for (size_t row = 0; row < texts.size(); ++row) {
    values.set_text(row, texts[row].value_or(""));
    if (!texts[row]) values.mark(row, Status::Null);
  }
  return values;
}

Values integer_values(const std::vector<int64_t>& integers) {
  Values values;
  values.reset(Form::Integer, integers.size());
  std::copy(integers.begin(), integers.end(), values.integers.begin());
  return values;
}

Codes look_up(Dictionary& dictionary, const Values& values) {
  Codes codes(values.count);
  dictionary.look_up(values, codes);
  return codes;
}

TEST(Dictionary, TellsNullFromEmptyAndTextsFromTheirPrefixes) {
  const std::string zero(1, '\0');
  Dictionary dictionary;
  EXPECT_EQ(look_up(dictionary, text_values({"", {}, zero, "1234567", "12345678", "123456789"})),
            (Codes{0, 1, 2, 3, 4, 5}));
  EXPECT_EQ(look_up(dictionary, text_values({"123456789", {}, "12345678" + zero, "", "1234567"})),
            (Codes{5, 1, 6, 0, 3}));
}

TEST(Dictionary, TellsWideNumbersApartByEitherHalf) {
  Values values;
  values.reset(Form::Wide, 4);
  values.wides = {1, (Int128{1} << 64) + 1, Int128{1} << 64, 1};
  Dictionary dictionary;
  EXPECT_EQ(look_up(dictionary, values), (Codes{0, 1, 2, 0}));
}

TEST(Dictionary, KeepsItsCodesAsItGrows) {
  Texts texts;
  Codes expected;
  for (uint32_t i = 0; i < 5000; ++i) {
    texts.emplace_back(concat(i % 2 == 0 ? "" : "a longer text ", i));
    expected.push_back(i);
  }
  Dictionary dictionary;
  EXPECT_EQ(look_up(dictionary, text_values(texts)), expected);
  EXPECT_EQ(look_up(dictionary, text_values(texts)), expected);
}

TEST(KeyNumbers, FollowTheFirstRowOfEachKey) {
  KeyNumbers keys(2);
  const auto number = [&](const Values& numbers, const Values& texts) {
    const std::span<const uint32_t> found = keys.number(std::array{&numbers, &texts}, texts.count);
    return Codes(found.begin(), found.end());
  };
  EXPECT_EQ(number(integer_values({7, 8, 7, 7}), text_values({"a", "a", "b", "a"})),
            (Codes{0, 1, 2, 0}));
  EXPECT_EQ(number(integer_values({8, 7, 8}), text_values({{}, "b", "b"})), (Codes{3, 2, 4}));
  EXPECT_EQ(keys.size(), 5);
}

TEST(DistinctRows, GivesEachOnceThoughFewFitInMemory) {
  using Row = std::pair<int64_t, std::optional<std::string>>;
  StandInServer file;
  DistinctRows distinct({plain_type(layout::TypeKind::Bigint), plain_type(layout::TypeKind::Text)},
                        file, 32 << 10);
  std::mt19937 random(1);
  std::set<Row> expected;
  for (int batch = 0; batch < 40; ++batch) {
    std::vector<int64_t> numbers(1000);
    Texts texts(numbers.size());
    for (size_t row = 0; row < numbers.size(); ++row) {
      numbers[row] = static_cast<int64_t>(random() % 500);
      if (const size_t size = random() % 40; size > 0) texts[row] = std::string(size - 1, 'x');
      expected.emplace(numbers[row], texts[row]);
    }
    const Values columns[] = {integer_values(numbers), text_values(texts)};
    distinct.add(std::array{&columns[0], &columns[1]}, numbers.size());
  }

  std::multiset<Row> given;
  for (ValueColumns columns; !(columns = distinct.next()).empty();) {
    for (size_t row = 0; row < columns[0]->count; ++row) {
      const bool is_null = columns[1]->status[row] != Status::Ok;
      given.emplace(columns[0]->integers[row],
                    is_null ? std::nullopt : std::optional<std::string>(columns[1]->text(row)));
    }
  }
  EXPECT_TRUE(std::ranges::equal(given, expected));
  EXPECT_FALSE(file.spilled.empty());
}

// The sum of a file of 38-digit numbers, each all nines and with one of these signs.
Sum sum_of_nines(std::string_view signs) {
  std::string lines;
  for (const char sign : signs) lines += concat(sign, std::string(38, '9'), '\n');
  table::Table table(table_options(
      {}, {{"copybook_text", "01 N PIC S9(38) LEADING SEPARATE."}, {"record_format", "text"}}));
  table.add_column({"n", {layout::TypeKind::Numeric, 38}, {}, false, false, {}});

  scan::ScanCounters counters;
  scan::StandInHost host;
  StandInServer server;
  scan::Scan scan(table, host, decode::Kernels::Vector, counters, {0});
  Evaluation evaluation(scan, server, 0);
  const Expression column = column_expression(table.columns()[0], host);
  const Aggregate sum{Aggregate::Kind::Sum, &column};
  Aggregator aggregator(scan, evaluation, {}, {&sum, 1}, Aggregator::Groups::Whole, SIZE_MAX,
                        server, {});
  scan.open({records::open_head_reader({lines, true, {}}, scan::framing_of(table)), {}});
  aggregator.fill();
  return aggregator.result(0).exact_sum(0);
}

std::string shown(Sum sum) {
  return concat(sum.carries, " * 2^128 + ", to_string(Decimal{sum.low}));
}

// 2^128 is 340282366920938463463374607431768211456.
TEST(Sum, CarriesPast128Bits) {
  EXPECT_EQ(shown(sum_of_nines("++++")), "1 * 2^128 + 59717633079061536536625392568231788540");
  EXPECT_EQ(shown(sum_of_nines("-------")), "-2 * 2^128 + -19435266158123073073250785136463577081");
}

TEST(Sum, GivesCarriesBack) {
  EXPECT_EQ(shown(sum_of_nines("++++++------")), "0 * 2^128 + 0");
  EXPECT_EQ(shown(sum_of_nines("---++++")), "0 * 2^128 + " + std::string(38, '9'));
}

}  // namespace
}  // namespace cobol_fdw::query

// Any expression that only the server can evaluate. It is asked once for each distinct input.

#include "cobol_fdw/query/copying.hpp"
#include "cobol_fdw/query/evaluator.hpp"
#include "cobol_fdw/query/repeats.hpp"

namespace cobol_fdw::query {
namespace {

using decode::Status;
using decode::Values;

class Call final : public Evaluator {
 public:
  Call(const Expression& call, Evaluation& evaluation)
      : call_(call), evaluation_(evaluation), repeats_(evaluation.memo_limit) {
    if (call.kind == Expression::Kind::VolatileCall) return;
    for (const Expression& argument : call.arguments) {
      arguments_.push_back(make_evaluator(argument, evaluation));
    }
  }

  Result evaluate(Mask active) override {
    const size_t count = evaluation_.row_count;
    inputs_.clear();
    for (const EvaluatorPtr& argument : arguments_)
      inputs_.push_back(argument->evaluate(active).values);
    const Repeats::Numbers numbers = repeats_.number(inputs_, count, memory());
    if (numbers.are_new) forget();
    places_by_number_.resize(numbers.count, kUnknownPlace);

    places_.resize(count);
    asked_.clear();
    const bool are_all_active = active.empty() && evaluation_.undecided().empty();
    for (size_t row = 0; row < count; ++row) {
      uint32_t unnumbered = kUnknownPlace;
      uint32_t& place =
          numbers.of_rows.empty() ? unnumbered : places_by_number_[numbers.of_rows[row]];
      if (place == kUnknownPlace && (are_all_active || evaluation_.is_active(active, row))) {
        place = results_.values.count + asked_.size();
        asked_.push_back(row);
      }
      places_[row] = place;
    }
    if (!asked_.empty()) evaluation_.server.call(call_, asked_, results_);
    gather(active);
    return {&values_, display_scales_};
  }

 private:
  // The first of the results is a NULL, for the rows that the server is not asked about.
  static constexpr uint32_t kUnknownPlace = 0;

  size_t memory() const {
    return places_by_number_.size() * sizeof(uint32_t) + bytes_of(results_.values) +
           results_.display_scales.size() + results_.is_unfit.size();
  }

  void forget() {
    places_by_number_.clear();
    results_.values.reset(call_.type.form, 1, call_.type.scale);
    results_.values.mark(kUnknownPlace, Status::Null);
    results_.values.all_ok = true;
    results_.display_scales.assign(1, 0);
    results_.is_unfit.assign(1, 0);
  }

  void gather(Mask active) {
    const Values& known = results_.values;
    const size_t count = places_.size();
    const uint32_t* const places = places_.data();
    values_.reset(known.form, 0, known.scale);
    append_rows(known, places_, values_);
    if (call_.type.display_varies) {
      display_scales_.resize(count);
      for (size_t row = 0; row < count; ++row) {
        display_scales_[row] = results_.display_scales[places[row]];
      }
    }
    for (size_t row = 0; !known.all_ok && row < count; ++row) {
      if (results_.is_unfit[places[row]] != 0 && evaluation_.is_active(active, row)) {
        evaluation_.leave_undecided(row);
      }
    }
  }

  const Expression& call_;
  Evaluation& evaluation_;
  std::vector<EvaluatorPtr> arguments_;
  std::vector<const Values*> inputs_;
  Repeats repeats_;
  CallResults results_;
  std::vector<uint32_t> places_by_number_;  // in the results
  std::vector<uint32_t> places_;            // by row
  std::vector<uint32_t> asked_;
  Values values_;
  std::vector<uint8_t> display_scales_;
};

}  // namespace

EvaluatorPtr make_call(const Expression& expression, Evaluation& evaluation) {
  return std::make_unique<Call>(expression, evaluation);
}

}  // namespace cobol_fdw::query

#include "cobol_fdw/encode/background.hpp"

#include <algorithm>

#include "cobol_fdw/base/converter.hpp"
#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/scan/fields/occurs_counts.hpp"

namespace cobol_fdw::encode {

using layout::Item;
using Count = Counter::Count;

Background::Background(const table::Table& table, const GivenRows& given, BatchPlan& plan,
                       Placement& places, Initializer& initializer, const Conventions& conventions)
    : table_(table),
      given_(given),
      plan_(plan),
      places_(places),
      initializer_(initializer),
      conventions_(conventions),
      space_(1, is_ebcdic(table.options().encoding()) ? '\x40' : ' '),
      traits_(table.layout().items().size()) {
  for (const GivenColumn& field : given.fields) {
    const Item& item = *field.column->origin.address.item;
    if (!field.column->is_json && !is_alias(*item.entry)) traits_[item.id].has_column = true;
  }
  survey(table.layout().root(), false);
  divide(table.layout().root());
  for (Piece& piece : pieces_)
    piece.site.emplace(places.batch, Occurrences(places.batch, piece.occurrences), piece.ref);
  for (Counter& counter : plan.counters) {
    const Item& text = *counter.item;
    if (text.has_occurs() || text.size_varies()) continue;
    padded_texts_.emplace_back(&counter, Site(places.batch, {&text}, text.field));
  }
}

void Background::survey(const Item& item, bool has_column) {
  check_interrupts();
  Traits& traits = traits_[item.id];
  traits.has_column = traits.has_column || has_column;
  traits.varies = item.size_varies();
  if (table_.shape().is_left_out(item)) return;
  for (const Item* child : item.children) {
    survey(*child, traits.has_column);
    traits.varies = traits.varies || traits_[child->id].varies;
    traits.is_plain = traits.is_plain && traits_[child->id].is_plain && !child->has_alternatives();
  }
  const bool lacks_value =
      item.children.empty() && !traits.has_column && initializer_.of(item).failure;
  traits.is_plain = traits.is_plain && !traits.varies && !lacks_value;
}

// Items that follow one another without views or counts become one piece, with their slack bytes.
void Background::divide(const Item& group) {
  const auto is_plain = [&](const Item* item) {
    return traits_[item->id].is_plain && !item->has_alternatives();
  };
  const std::vector<Item*>& children = group.children;
  for (auto at = children.begin(); at != children.end();) {
    const Item& first = **at;
    const auto end = std::find_if_not(at, children.end(), is_plain);
    if (end != at) {
      const uint32_t limit =
          end != children.end() ? (*end)->offset : group.offset + group.field.size;
      const uint32_t size = std::max(limit, end[-1]->offset + end[-1]->total_size()) - first.offset;
      Piece& piece = add_run(first, group, size);
      for (; at != end; ++at) paint(**at, piece.bytes, int64_t{(*at)->offset} - first.offset);
      continue;
    }
    // A storage's bytes move as a whole, even those beyond the view that is written.
    const auto varies = [&](const Item* view) { return traits_[view->id].varies; };
    if (first.has_alternatives() && first.storage == &first &&
        std::ranges::none_of(first.views, varies)) {
      add_run(first, group, scan::ref_to_storage(first).field.size).bytes.clear();
    }
    if (!table_.shape().is_left_out(first)) add_item(first);
    ++at;
  }
}

void Background::add_item(const Item& item) {
  if (traits_[item.id].is_plain) {
    paint(item, add_run(item, item, item.total_size()).bytes, 0);
  } else if (!item.children.empty()) {
    divide(item);
  } else {
    const Initializer::Initial& initial = initializer_.of(item);
    Piece& piece = pieces_.emplace_back(Piece{{&item},
                                              {layout::address_in_rows(item), item.field},
                                              plan_.path_to(item),
                                              Filling(item.field.size)});
    conventions_.copy(initial.bytes, piece.bytes.data());
    if (initial.failure && !traits_[item.id].has_column) piece.failure = &*initial.failure;
  }
}

// The run is written only in records that have the views in which `guide` lies.
Background::Piece& Background::add_run(const Item& first, const Item& guide, uint32_t size) {
  scan::FieldRef ref = scan::ref_to_storage(*first.storage);
  ref.address.item = &first;
  ref.field.size = size;
  return pieces_.emplace_back(
      Piece{{first.parent}, ref, plan_.path_to(guide), Filling(size, space_[0])});
}

// GnuCOBOL aligns some groups without their items, which may then lie partly outside the run.
void Background::paint(const Item& item, Filling& run, int64_t at) {
  const int64_t limit = std::ssize(run);
  const auto put = [&](Bytes bytes, int64_t to) {
    const int64_t start = std::max<int64_t>(to, 0);
    const int64_t end = std::min<int64_t>(to + std::ssize(bytes), limit);
    if (start < end) conventions_.copy(bytes.subspan(start - to, end - start), &run[start]);
  };
  if (item.children.empty() || item.entry->has_value_clause) {
    put(initializer_.of(item).bytes, at);
  } else {
    for (const Item* child : item.children) paint(*child, run, at + child->offset - item.offset);
  }
  const int64_t size = item.field.size;
  const int64_t start = std::clamp<int64_t>(at, 0, limit);
  const Bytes first = Bytes(run).subspan(start, std::clamp(at + size, start, limit) - start);
  for (uint32_t i = 1; i < item.occurs; ++i) put(first, start + i * size);
}

uint32_t Background::end_of(Placement& placement, size_t row, uint32_t Count::*count) {
  const Item& last = plan_.final_item(row);
  const TableOptions& options = table_.options();
  // Even where tables do not slide, a compiler ends a variable record with its last used element.
  // Only the option odo itself, or a record that had them, keeps the unused ones.
  Counter* counter = last.has_occurs() && !last.shrinks ? plan_.counter_of(last) : nullptr;
  const uint32_t end = scan::end_in_record(placement.batch, last, row);
  if (counter == nullptr || counter->is_optional ||
      options.record_format() != RecordFormat::Variable)
    return end;
  const Count& counted = counter->counts.at(row, {});
  const bool had_unused =
      given_.is_copy(row) && counted.before < last.occurs && originals_->lengths[row] >= end;
  if (counter->field != nullptr && (options.odo_is_set || had_unused)) return end;
  return end - (last.occurs - std::min(counted.*count, last.occurs)) * last.field.size;
}

void Background::find_moved_rows() {
  is_moved_.assign(given_.size(), 0);
  bool is_any_moved = false;
  for (Counter& counter : plan_.counters) {
    for (size_t row = 0; counter.item->size_varies() && row < given_.copies.size(); ++row) {
      const auto differs = [](const Count& count) { return count.now != count.before; };
      if (given_.is_copy(row) && std::ranges::any_of(counter.counts.of_row(row), differs))
        is_moved_[row] = is_any_moved = true;
    }
  }
  if (!is_any_moved) return is_moved_.clear();
  if (!old_places_) {
    scan::RecordBatch& batch = old_places_.emplace(table_, plan_, &Count::before).batch;
    for (Piece& piece : pieces_)
      piece.old_site.emplace(batch, Occurrences(batch, piece.occurrences), piece.ref);
  }
  old_places_->load_blank(given_.size());
}

// A short line reads as if it were padded.
uint32_t Background::readable(const RecordBuffer& originals, size_t row) const {
  const bool is_line = table_.options().record_format() == RecordFormat::Text;
  return std::max(originals.lengths[row], is_line ? table_.layout().length() : 0);
}

// Gives each record its length and fills it with spaces, except where a moved copy has bytes that
// no piece covers.
void Background::clear_records(RecordBuffer& records, RecordBuffer* originals) {
  const RecordFormat format = table_.options().record_format();
  const bool uses_all_room = format == RecordFormat::Fixed || format == RecordFormat::Text ||
                             table_.options().records.length_field;
  for (size_t row = 0; row < given_.size(); ++row) {
    const uint32_t end =
        format == RecordFormat::Fixed ? table_.record_length() : end_of(places_, row, &Count::now);
    const bool is_copy = given_.is_copy(row);
    std::fill_n(records.at(row), uses_all_room || is_copy ? records.room(row) : end, space_[0]);
    records.lengths[row] = is_copy ? originals->lengths[row] : end;
    if (is_moved_.empty() || is_moved_[row] == 0) continue;

    const Bytes original(originals->at(row), originals->lengths[row]);
    if (format == RecordFormat::Fixed) {
      conventions_.copy(original, records.at(row));
      continue;
    }
    const uint32_t old_end = end_of(*old_places_, row, &Count::before);
    conventions_.copy(original.first(std::min<size_t>({old_end, end, original.size()})),
                      records.at(row));
    if (original.size() < old_end) {
      records.lengths[row] =
          end > old_end ? original.size() + end - old_end : std::min<size_t>(original.size(), end);
    } else {
      records.lengths[row] = end + original.size() - old_end;
      conventions_.copy(original.subspan(old_end), records.at(row, end));
    }
  }
}

template <typename Visit>
void Background::visit_spots(Piece& piece, Site& site, Visit visit) {
  for (const Spot& spot : site.spots()) {
    if (piece.path.views.empty() || piece.path.is_in_written_view(spot.row, site.subscripts(spot)))
      visit(spot);
  }
}

void Background::lay(RecordBuffer& records, RecordBuffer* originals) {
  originals_ = originals;
  find_moved_rows();
  clear_records(records, originals);
  for (Piece& piece : pieces_) {
    if (is_moved_.empty()) break;
    visit_spots(piece, *piece.old_site, [&](const Spot& spot) {
      const bool is_fixed = table_.options().record_format() == RecordFormat::Fixed;
      const uint32_t limit =
          is_fixed ? records.lengths[spot.row] : end_of(places_, spot.row, &Count::now);
      if (is_moved_[spot.row] == 0 || spot.position >= limit) return;
      std::fill_n(records.at(spot.row, spot.position), std::min(spot.size, limit - spot.position),
                  space_[0]);
    });
  }
  for (Piece& piece : pieces_) {
    if (piece.bytes.empty()) continue;
    visit_spots(piece, *piece.site, [&](const Spot& spot) {
      if (piece.failure != nullptr && !given_.is_copy(spot.row))
        throw refuse_row(*piece.failure, given_.numbers[spot.row]);
      conventions_.copy(Bytes(piece.bytes).first(spot.size), records.at(spot.row, spot.position));
    });
  }
  if (originals == nullptr) return;

  for (size_t row = 0; row < given_.size(); ++row) {
    if (!given_.is_copy(row) || (!is_moved_.empty() && is_moved_[row] != 0)) continue;
    conventions_.copy({originals->at(row), readable(*originals, row)}, records.at(row));
  }
  for (Piece& piece : pieces_) {
    if (!is_moved_.empty()) move_piece(piece, records, *originals);
  }
  for (auto& [counter, site] : padded_texts_) blank_freed_text(*counter, site, records);
}

// Copies the occurrences that a record has both before and after its counts change.
void Background::move_piece(Piece& piece, RecordBuffer& records, RecordBuffer& originals) {
  const std::span<const Spot> old_spots = piece.old_site->spots();
  auto old = old_spots.begin();
  visit_spots(piece, *piece.site, [&](const Spot& spot) {
    if (is_moved_[spot.row] == 0) return;
    const Subscripts subscripts = piece.site->subscripts(spot);
    const auto is_earlier = [&](const Spot& other) {
      return other.row != spot.row ? other.row < spot.row
                                   : std::ranges::lexicographical_compare(
                                         piece.old_site->subscripts(other), subscripts);
    };
    old = std::find_if_not(old, old_spots.end(), is_earlier);
    if (old == old_spots.end() || old->row != spot.row ||
        !std::ranges::equal(piece.old_site->subscripts(*old), subscripts))
      return;
    const uint32_t length = readable(originals, spot.row);
    const uint32_t start = std::min(old->position, length);
    conventions_.copy(
        {originals.at(spot.row, start), std::min({spot.size, old->size, length - start})},
        records.at(spot.row, spot.position));
  });
}

void Background::blank_freed_text(Counter& counter, Site& site, RecordBuffer& records) {
  const layout::Field& field = counter.item->field;
  const uint32_t unit = character_size(field);
  for (const Spot& spot : site.spots()) {
    const Count& count = counter.counts.at(spot.row, site.subscripts(spot));
    if (count.now >= count.before) continue;
    fill({records.at(spot.row, spot.position + count.now * unit),
          size_t{count.before - count.now} * unit},
         decode::encoded_space(field, table_.options().encoding()));
  }
}

}  // namespace cobol_fdw::encode

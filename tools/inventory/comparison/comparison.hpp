// Every way in which two inventories differ.
#pragma once

#include "tools/inventory/comparison/counters.hpp"
#include "tools/inventory/comparison/matching.hpp"
#include "tools/inventory/comparison/scope.hpp"

namespace iwarp::tools::inventory {

enum class Change { changed, added, removed };

// All that differs in one record.
struct Difference {
  Kind kind;
  Index expected = kNoRecord;
  Index actual = kNoRecord;
  FieldSet fields = 0;

  Change change() const {
    if (expected == kNoRecord) return Change::added;
    return actual == kNoRecord ? Change::removed : Change::changed;
  }
  // Where its record is: the expected one, if there is one.
  Side side() const { return expected == kNoRecord ? Side::actual : Side::expected; }
  Index index() const { return expected == kNoRecord ? actual : expected; }
  bool in(const Field& field) const { return kind == field.kind && (fields & field.flag) != 0; }
};

// How much of one kind was compared.
struct Coverage {
  bool is_checked = false;
  std::size_t checked = 0;   // expected records
  std::size_t unlisted = 0;  // actual ones that a checklist or a listing leaves out
  std::size_t unseen = 0;    // expected ones that a listing leaves out
  FieldSet unanswered = 0;   // fields that are expected, but that the actual record does not give
  FieldSet volatile_fields = 0;  // fields that differ, but are left out as volatile
};

class Comparison {
 public:
  // The inventories must outlive it. Throws if there is nothing to check.
  Comparison(const Inventory& expected, const Inventory& actual, const Scope& scope);

  const Matching& matching() const { return matching_; }
  const Scope& scope() const { return scope_; }
  // Nodes, ports, links, then paths.
  const std::deque<Difference>& differences() const { return differences_; }
  // The ports with counters that may have grown unseen, and those counters.
  const std::deque<Difference>& unknown_counters() const { return unknown_counters_; }
  const Coverage& coverage(Kind kind) const { return coverage_[kind]; }

  const Record& record(Side side, const Difference& difference) const;
  const Record& record(const Difference& difference) const {
    return record(difference.side(), difference);
  }
  // The node that it belongs to, or starts at.
  Identity owner_of(const Difference& difference) const;
  // A field that differs, decoded.
  std::string value(Side side, const Difference& difference, const Field& field) const;
  Growth growth(const Difference& port, const Field& counter) const;

 private:
  void compare_nodes();
  void compare_by_address(Kind kind);
  void compare_pair(Difference pair);
  void compare_counters(Difference& port, FieldSet counters);
  bool is_left_out_by_listing(const Difference& pair) const;
  void leave_out(const Difference& lone);
  bool has_no_link(Side side, const Difference& port) const;
  FieldSet meaningful_port_fields(const Difference& pair) const;
  FieldSet meaningful_fields(const Difference& pair) const;
  bool agrees(const Difference& pair, const Field& field) const;

  Matching matching_;
  Scope scope_;
  std::deque<Difference> differences_;
  std::deque<Difference> unknown_counters_;
  PerKind<Coverage> coverage_;
};

}  // namespace iwarp::tools::inventory

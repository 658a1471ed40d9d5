// The table for scripts. docs/speed.md describes each key.
#include "tools/bench/verdict.hpp"
#include "tools/common/json_writer.hpp"

namespace iwarp::tools::bench {
namespace {

constexpr int kSchema = 1;

void write_series(JsonWriter& json, const std::optional<Series>& maybe) {
  json.object_or_null(maybe, [&](const Series& series) {
    json.key("median").value(series.median());
    json.key("lowest").value(series.lowest());
    json.key("highest").value(series.highest());
    json.key("rounds").value(series.values);
  });
}

const char* name_of(Bound bound) {
  switch (bound) {
    case Bound::at_most: return "at_most";
    case Bound::below: return "below";
    case Bound::at_least: return "at_least";
    case Bound::not_always_above: return "not_always_above";
  }
  return "";
}

void write_verdict(JsonWriter& json, const Verdict& verdict) {
  const Comparison& comparison = *verdict.comparison;
  json.key("against").value(only_if(comparison.other.has_value(), comparison.label));
  write_series(json.key("ours"), verdict.ours);
  write_series(json.key("other"), verdict.other);
  write_series(json.key("ratio"), verdict.ratio);
  if (comparison.goal) {
    json.key("goal").object([&] {
      json.key("bound").value(name_of(comparison.goal->bound));
      json.key("limit").value(comparison.goal->limit);
    });
  } else {
    json.key("goal").value(std::optional<bool>{});
  }
  json.key("met").value(verdict.met);
  json.key("missing").value(verdict.missing);
}

void write_row(JsonWriter& json, const RowResult& result) {
  json.key("name").value(result.row->name);
  json.key("work").value(result.row->work);
  json.key("unit").value(result.row->unit);
  json.key("comparisons").objects(result.verdicts, [&](const Verdict& verdict) {
    write_verdict(json, verdict);
  });
}

}  // namespace

std::string as_json(const Results& results) {
  JsonWriter json;
  json.object([&] {
    json.key("schema").value(kSchema);
    json.key("machine").object([&] {
      json.key("cpu").value(results.machine.cpu);
      json.key("cores").value(results.machine.cores);
      json.key("kernel").value(results.machine.kernel);
    });
    json.key("rounds").value(results.rounds);
    json.key("goals_missed").value(results.count_goals(false));
    json.key("rows").objects(results.rows, [&](const RowResult& row) { write_row(json, row); });
  });
  return json.take() + '\n';
}

}  // namespace iwarp::tools::bench

#include "kernels/robby.hpp"

#include "bindings/families.hpp"
#include "bindings/settings.hpp"

namespace gamete::bindings {
namespace {

using namespace robby;

py::array play_robby(const py::array& strategies, const py::object& source, u64 key, size_t first,
                     size_t sessions, bool per_session, size_t threads) {
  const auto whole = [&](const char* name) { return i64(number(source, name, -1, 0x1p32)); };
  const Rules rules{size_t(whole("rows")), size_t(whole("columns")), size_t(whole("steps")),
                    u64(whole("can_threshold")), whole("start")};
  require(rules.rows - 1 < kMaxSide && rules.columns - 1 < kMaxSide, "the grid is out of range");
  require(rules.steps - 1 < kMaxSteps, "steps is out of range");
  require(rules.can_threshold <= u64{1} << 32, "can_threshold is out of range");
  require(rules.start < i64(rules.rows * rules.columns), "start is outside the grid");
  require(first % 64 == 0 && sessions - 1 < u64{1} << 40, "sessions is out of range");
  const u8* given = data_of<const u8>(strategies, "strategies", {kAny, kSituations});
  const size_t count = extent(strategies, 0);
  // A copy, since another thread could change an action after it is checked.
  const std::vector<u8> actions(given, given + count * kSituations);
  u8 highest = 0;
  for (const u8 action : actions) highest = std::max(highest, action);
  require(highest < kActions, "an action is out of range");

  auto events =
      per_session ? new_array<i64>({count, sessions, kEvents}) : new_array<i64>({count, kEvents});
  i64* target = events.mutable_data();
  released(threads, [&](ThreadGroup& group) {
    play(rules, {key, first, sessions}, actions.data(), count, per_session, target, group);
  });
  return events;
}

}  // namespace

void bind_robby(py::module_& module) { module.def("robby", play_robby); }

}  // namespace gamete::bindings

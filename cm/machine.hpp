// The Boost.MSM machine behind a plain class, so that one file alone pays for compiling it.
#pragma once

#include <memory>

#include "cm/states.hpp"

namespace iwarp::cm {

// The machine does not see inside it, so that changing it does not recompile Boost.MSM.
struct Context;
void on_row_taken(Context& context, std::size_t row);
void on_state_entered(Context& context, State state);

class Machine {
 public:
  // Guards and actions work on `context`, which must outlive the machine.
  explicit Machine(Context& context);
  ~Machine();

  State state() const;
  // Runs the first row that takes the input and records it in the context's step, if there is one.
  void process(Input input);

 private:
  struct Msm;
  std::unique_ptr<Msm> msm_;
};

}  // namespace iwarp::cm

// The pass-through tracer may sit on top of the drop-in library, and both see what the program does
// with rdma-core. Only one of them may record it, and that is the tracer.
#pragma once

// Exported by the tracer, so that its address tells whether the tracer is loaded.
extern "C" [[gnu::weak, gnu::visibility("default")]] const char iwarp_passthrough_tracer;

namespace iwarp::trace {

// Each library has its own.
inline bool leaves_calls_to_tracer = false;

// For the drop-in library, as it is loaded.
inline void give_way_to_tracer() { leaves_calls_to_tracer = &iwarp_passthrough_tracer != nullptr; }

}  // namespace iwarp::trace

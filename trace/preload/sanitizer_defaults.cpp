// What the sanitizers of a program ask for as they start. The program's own functions of these
// names come first, and so do ASAN_OPTIONS and TSAN_OPTIONS.
//
// Those of gcc 12 guess the size of a loaded module's thread-local storage, such as LTTng's, and
// crash when they guess wrong. They follow it well enough as a block of the heap.

// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

// gcc's runtime insists on being loaded first, lest a library hide malloc from it. We hide nothing.
const char* __asan_default_options() { return "verify_asan_link_order=0:intercept_tls_get_addr=0"; }

// On an adapter the program would have forked with one thread, and its child could start others.
const char* __tsan_default_options() { return "die_after_fork=0:intercept_tls_get_addr=0"; }

// It sees the calls of memcpy in libraries that were built without it, but not their atomics. And
// what we do to a region is an adapter's DMA.
const char* __tsan_default_suppressions() { return "race:libiwarp\nrace:liblttng-ust\n"; }
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

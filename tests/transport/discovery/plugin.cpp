// A library whose calls of the loader depend on who makes them.
#include <dlfcn.h>

#pragma GCC visibility push(default)
extern "C" {

// Only this library has it, and it is not in the program's global scope.
int plugin_only() { return 1; }

// The results go through `out`, so that the calls are not turned into jumps.
void plugin_dlsym(void* handle, const char* name, void** out) { *out = dlsym(handle, name); }
void plugin_dlopen(const char* name, void** out) { *out = dlopen(name, RTLD_NOW); }
}
#pragma GCC visibility pop

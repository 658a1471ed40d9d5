// Finds what one loaded library exports, without dlsym(). It calls no function that a sanitizer
// stands in for, since those look up their own with dlsym() before they can be called.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include <cstdint>

namespace iwarp::trace {

// Null if the address is in no library.
inline const link_map* library_at(const void* address) {
  dl_find_object found;
  return ::_dl_find_object(const_cast<void*>(address), &found) == 0 ? found.dlfo_link_map : nullptr;
}

template <typename Table>
const Table* dynamic_table(const link_map& library, ElfW(Sxword) tag) {
  for (const ElfW(Dyn)* entry = library.l_ld; entry != nullptr && entry->d_tag != DT_NULL;
       ++entry) {
    if (entry->d_tag != tag) continue;
    // The loader relocates these, unless the section is read-only.
    const ElfW(Addr) address = entry->d_un.d_ptr;
    return reinterpret_cast<const Table*>(address < library.l_addr ? address + library.l_addr
                                                                   : address);
  }
  return nullptr;
}

inline bool is_same_name(const char* first, const char* second) {
  for (; *first == *second; ++first, ++second) {
    if (*first == '\0') return true;
  }
  return false;
}

// Null unless the library itself defines a function of that name.
inline void* function_in(const link_map& library, const char* name) {
  struct GnuHash {
    std::uint32_t buckets, first_symbol, filter_words, filter_shift;
  };
  const auto* table = dynamic_table<GnuHash>(library, DT_GNU_HASH);
  if (table == nullptr || table->buckets == 0) return nullptr;
  const auto* filter = reinterpret_cast<const ElfW(Addr)*>(table + 1);
  const auto* buckets = reinterpret_cast<const std::uint32_t*>(filter + table->filter_words);
  const std::uint32_t* chains = buckets + table->buckets;
  const auto* symbols = dynamic_table<ElfW(Sym)>(library, DT_SYMTAB);
  const auto* names = dynamic_table<char>(library, DT_STRTAB);

  std::uint32_t hash = 5381;
  for (const char* letter = name; *letter != '\0'; ++letter)
    hash = hash * 33 + static_cast<unsigned char>(*letter);

  for (std::uint32_t index = buckets[hash % table->buckets]; index != STN_UNDEF; ++index) {
    const ElfW(Sym)& symbol = symbols[index];
    if (symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
        is_same_name(names + symbol.st_name, name))
      return reinterpret_cast<void*>(library.l_addr + symbol.st_value);
    const bool ends_chain = (chains[index - table->first_symbol] & 1) != 0;
    if (ends_chain) break;
  }
  return nullptr;
}

}  // namespace iwarp::trace

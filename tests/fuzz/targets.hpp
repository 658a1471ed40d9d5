// The fuzz targets. Each takes any bytes, and throws BrokenProperty if the product misbehaves.
#pragma once

#include "cm/bytes.hpp"

namespace iwarp::fuzz {

void fuzz_capture(Bytes input);
void fuzz_fault(Bytes input);
void fuzz_inventory(Bytes input);
void fuzz_mpa(Bytes input);
void fuzz_rds(Bytes input);
void fuzz_ring(Bytes input);
void fuzz_roce(Bytes input);
void fuzz_status(Bytes input);
void fuzz_stream(Bytes input);
void fuzz_tcp(Bytes input);
void fuzz_trace(Bytes input);

}  // namespace iwarp::fuzz

#pragma once

/// Marks what libiwarp exports. Everything else is hidden.
#define IWARP_API __attribute__((visibility("default")))

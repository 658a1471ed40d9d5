// The whole C++ API.
#pragma once

#include "iwarp/connection.hpp"
#include "iwarp/queues.hpp"

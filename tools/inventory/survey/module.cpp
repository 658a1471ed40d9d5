#include "tools/inventory/survey/module.hpp"

namespace iwarp::tools::inventory {

extern "C" [[gnu::visibility("default")]] const Surveyor iwarp_surveyor{
    survey_devices, survey_fabric, survey_paths, survey_counters, survey_cache};

}  // namespace iwarp::tools::inventory

#include <opdock/kit.hpp>

OD_KIT_PLUGIN("effects", "1.0.0");

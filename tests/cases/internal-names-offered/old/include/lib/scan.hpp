#pragma once
#include "lib/detail/base.hpp"
namespace lib {
struct Scan : detail::Base {};
}

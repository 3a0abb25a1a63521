#pragma once
#define LIB_INLINE inline
#include "lib/src/first.h"
#include "lib/src/second.h"

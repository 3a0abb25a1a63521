#pragma once
#define LIB_INTERNAL_CHECK(x) (x)
namespace lib {
namespace detail {
struct Base { int size(); };
int helper();
}
struct Config {};
}

#pragma once
#define LIB_PASTE(a, b) a##b
#define LIB_CAT(a, b) LIB_PASTE(a, b)
#define LIB_OP(name) typename lib::LIB_CAT(LIB_CAT(scalar_, name), _op)<float>::type
#define LIB_CALLBACK(name) (*name)
namespace lib {
template <class T> struct scalar_sum_op { using type = T; };
LIB_OP(sum) add(float a);
LIB_OP(sum) gone(float a);
struct Hooks { int LIB_CALLBACK(read)(int n); };
}

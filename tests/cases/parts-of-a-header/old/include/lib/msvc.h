#ifndef _MSC_VER
#error Only for MSVC
#endif
typedef int lib_int32;

#ifndef _MSC_VER
#error Only for MSVC
#endif

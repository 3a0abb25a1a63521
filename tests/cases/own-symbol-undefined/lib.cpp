#include <cstdio>

namespace k {
void forgotten();
void run() {
#ifdef NEW
    forgotten();
#elif defined(TWIN)
    std::puts("of another library");
#endif
}
}

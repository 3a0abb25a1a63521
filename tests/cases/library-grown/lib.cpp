#ifdef NEW
[[gnu::used]] static char table[300000] = {1};
#elif defined(TWIN)
[[gnu::used]] static char table[101000] = {1};
#else
[[gnu::used]] static char table[100000] = {1};
#endif

namespace lib {
LIB_INLINE int moves() { return 1; }
LIB_INLINE int moves_and_changes(int n) { return n; }
}

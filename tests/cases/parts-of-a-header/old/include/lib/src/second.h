namespace lib {
}

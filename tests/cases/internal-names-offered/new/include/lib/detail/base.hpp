#pragma once
namespace lib {
namespace detail {
struct Base {};
}
}

#pragma once
namespace lib {
inline int leaves() { return 1; }
}

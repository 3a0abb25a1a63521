// The profiler's verdict is what every shape's test rests on, so it must be able to fail.
#include "../profiler/comparison.hpp"
#include "harness.hpp"

using namespace ck_kernels;
using namespace ck_kernels::profiler;
using namespace ck_kernels::test;

static Comparison compare(float value, float expected, Tolerance tolerance = {0.25f, 0}) {
    Comparison found;
    found.add({DataType::F32, 1, &value}, 0, expected, tolerance);
    return found;
}

int main() {
    require(compare(1.25f, 1).passed() && compare(1.25f, 1).largest_error == 0.25f,
            "a small error passes, and is shown");
    require(compare(1.5f, 1).errors == 1, "a large error fails");
    require(compare(not_a_number(), 1).errors == 1, "an element that was not written fails");
    require(compare(0, not_a_number()).errors == 1, "a gap that was written fails");
    require(compare(not_a_number(), not_a_number()).passed(), "a gap that was left alone passes");
    require(compare(0, 0.125f).all_zero() && !compare(0, 0.125f).passed(),
            "all zeros fail, however small the answer");
}

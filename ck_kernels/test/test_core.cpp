// The conversions, division by a constant, and what a wave does together.
#include <math.h>

#include <initializer_list>

// gfx908 has only the shallower bf16 instruction. No other test takes that path.
#define CK_KERNELS_EMULATE_GFX908

#include "ck_kernels/tensor/transforms.hpp"
#include "harness.hpp"

using namespace ck_kernels;
using namespace ck_kernels::test;

// Every finite value converts both ways, and what lies between two rounds to the nearer, or the even one.
template <typename T>
static void test_conversions(uint16_t infinity, int fraction_bits, int bias) {
    for (uint16_t bits = 0; bits < infinity; ++bits) {
        const int exponent = bits >> fraction_bits, fraction = bits % (1 << fraction_bits);
        const double step = ldexp(1, (exponent ? exponent : 1) - bias - fraction_bits);
        const double value = step * (fraction + (exponent ? 1 << fraction_bits : 0));
        require(to_float(T{bits}) == value, "a value is read as its format defines");
        require(from_float<T>(static_cast<float>(-value)).bits == (bits | 0x8000),
                "a value is written as it is read");
        const auto middle = static_cast<float>(value + step / 2);
        require(from_float<T>(nextafterf(middle, 0)).bits == bits, "below the middle rounds down");
        require(from_float<T>(middle).bits == bits + bits % 2, "the middle rounds to even");
        require(from_float<T>(nextafterf(middle, INFINITY)).bits == bits + 1, "above the middle rounds up");
    }
    require(to_float(from_float<T>(-INFINITY)) == -INFINITY, "infinity stays");
    require(isnan(to_float(from_float<T>(bit_cast<float>(0x7f800001u)))), "NaN stays, whatever its bits");
}

struct OneWave {
    using Argument = int;
    static constexpr index_t threads = 64;
};

struct Divides : OneWave {
    static void run(const int&) {
        for (const index_t value : {1, 2, 3, 7, 64, 641, 65537, (1 << 30) + 1, INT32_MAX}) {
            const Divisor divisor = Divisor::of(value);
            const index_t multiple = INT32_MAX / value * value;
            for (const index_t near : {63, value, multiple, INT32_MAX}) {
                const index_t dividend = near < thread_id() ? 0 : near - thread_id();
                require(divisor.divide(dividend) == dividend / value, "a divisor divides");
            }
        }
    }
};

struct ReadsFirstLane {
    using Argument = int;
    static constexpr index_t threads = 128;

    // Seven bytes, with no default constructor and no assignment.
    struct Odd {
        explicit Odd(char seed) : first(seed), rest{1, 2, 3, 4, 5, static_cast<char>(seed + 1)} {}
        const char first;
        char rest[6];
    };

    static void run(const int&) {
        const index_t first = thread_id() / 64 * 64;
        const Odd odd = wave_read_first_lane(Odd(static_cast<char>(thread_id() / 2)));
        require(odd.first == first / 2 && odd.rest[5] == first / 2 + 1,
                "every byte comes from the wave's first lane");
        require(wave_read_first_lane(thread_id() * 1e100) == first * 1e100, "a double comes whole");
    }
};

template <typename T>
struct Multiplies : OneWave {
    static float a(index_t i, index_t k) { return static_cast<float>((3 * i + k) % 7 - 3); }
    static float b(index_t k, index_t j) { return static_cast<float>((5 * k + j * j) % 11 - 5); }

    static void run(const int&) {
        const index_t i = thread_id() % 16, q = thread_id() / 16 * 4;
        Vector<T> left, right;
        for (index_t e = 0; e < 4; ++e)
            left.values[e] = from_float<T>(a(i, q + e)), right.values[e] = from_float<T>(b(q + e, i));
        Vector<float> product{{1, 1, 1, 1}};
        wave_multiply_add(left, right, product);
        for (index_t e = 0; e < 4; ++e) {
            float expected = 1;
            for (index_t k = 0; k < 16; ++k) expected += a(q + e, k) * b(k, i);
            require(product.values[e] == expected, "a lane holds its part of the product");
        }
    }
};

struct Diverges : OneWave {
    static void run(const int&) {
        if (thread_id() < 5) wave_read_first_lane(1);
    }
};

int main() {
    test_conversions<half_t>(0x7c00, 10, 15);
    test_conversions<bf16_t>(0x7f80, 7, 127);
    require_ok(launch<Divides>(1, 0, nullptr));
    require_ok(launch<ReadsFirstLane>(1, 0, nullptr));
    require_ok(launch<Multiplies<float>>(1, 0, nullptr));
    require_ok(launch<Multiplies<half_t>>(1, 0, nullptr));
    require_ok(launch<Multiplies<bf16_t>>(1, 0, nullptr));
    require_rejected(launch<Diverges>(1, 0, nullptr), "only some lanes");
}

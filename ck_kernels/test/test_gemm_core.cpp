// What the small set's instances leave out of the core: reading ahead, gathered operands and wide sums.
#include <initializer_list>

#include "ck_kernels/grid/gridwise_gemm.hpp"
#include "ck_kernels/tensor/matrix_descriptor.hpp"
#include "harness.hpp"

using namespace ck_kernels;
using namespace ck_kernels::test;

struct AddOne {
    static constexpr bool keeps_zero = false;

    void operator()(double (&values)[vector_width]) const {
        for (double& value : values) value += 1;
    }
};

// One tile of (A + 1) * (B + 1) over the steps from `first` on, with both matrices in the same memory.
template <typename Tile>
struct Multiplies {
    struct Argument {
        const double* data;
        index_t side;
        index_t first;
    };
    static constexpr index_t threads = Tile::threads;

    static void run(const Argument& given) {
        using Core = GridwiseGemm<Tile>;
        using Matrix = MatrixDescriptor<uint32_t>;
        const index_t side = given.side;
        const Matrix matrix{side, side, static_cast<uint32_t>(side)};
        const GatheredOperand<double, Matrix, true, AddOne> a{{given.data, matrix}, {}};
        const GatheredOperand<double, Matrix, false, AddOne> b{{given.data, matrix}, {}};
        auto sum = Core::multiply(a, b, {0, 0}, given.first, Core::step_count(side));
        Core::for_each_vector({0, 0}, sum, [&](index_t row, index_t column, const Vector<double>& vector) {
            for (index_t e = 0; e < vector_width && row < side && column + e < side; ++e) {
                double expected = 0;
                for (index_t k = given.first * Tile::k; k < side; ++k)
                    expected += (given.data[row * side + k] + 1) * (given.data[k * side + column + e] + 1);
                require(vector.values[e] == expected,
                        "the sum is exact, and has nothing from past the end of k");
            }
        });
    }
};

struct MultipliesComplex {
    using Argument = int;
    static constexpr index_t threads = 64;

    static void run(const int&) {
        const auto sum = multiply_add(Complex<float>{2, 3}, {5, 7}, {100, 200});
        require(sum.real == 89 && sum.imaginary == 229, "(2 + 3i)(5 + 7i) is -11 + 29i");
    }
};

int main() {
    using Tile = BasicFmaTile<double, 64, 64, 16, 4, 4>;
    // The products need more bits than a float has. Multiples of four take the vector loads.
    alignas(Vector<double>) static double data[64 * 64];
    for (index_t i = 0; i < 64 * 64; ++i) data[i] = i * 7919 % 100'003;
    for (const index_t side : {3, 16, 20, 37, 52}) {
        for (index_t first = 0; first < 2 && first * Tile::k < side; ++first) {
            require_ok(launch<Multiplies<Tile>>(1, {data, side, first}, nullptr));
            require_ok(launch<Multiplies<ReadAhead<Tile>>>(1, {data, side, first}, nullptr));
        }
    }
    require_ok(launch<MultipliesComplex>(1, 0, nullptr));
}

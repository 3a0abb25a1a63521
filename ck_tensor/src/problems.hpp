// Operations as kernels see them: the modes are matched up, and the caller's descriptors are gone.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace ck_tensor {

// All tensors of an operation have one type. Arithmetic on the 16-bit ones is done in float.
enum class Type { F16, BF16, F32, F64, ComplexF32, ComplexF64 };

// A complex tensor takes only the first three.
enum class Unary { Identity, Negate, Conjugate, Abs, Sqrt, Reciprocal, Relu, Sigmoid, Tanh, Exp, Log, Sin, Cos };
enum class Binary { Add, Multiply, Min, Max };

// Places in Mode::strides and in Call::inputs. D is the output.
enum Tensor { A, B, C, D };

inline constexpr int max_modes = 6;

// The length is at least 2. A stride is in elements and not negative. It is 0 in a tensor that lacks the mode.
struct Mode {
    int64_t length;
    std::array<int64_t, 4> strides;
};

// At most `max_modes`, in no particular order, and perhaps none. Those that are adjacent in every tensor are merged.
using Modes = std::vector<Mode>;

// D = alpha * sum over k of a(A) * b(B), plus beta * c(C). C is not read if beta is 0.
struct Contraction {
    Type type;
    Modes batch, m, n, k;
    Unary a, b, c;
};

// With three inputs, D = abc(ab(alpha * a(A), beta * b(B)), gamma * c(C)). With two, D = ab(alpha * a(A), beta * b(B)).
// With one, D = alpha * a(A), which is a permutation.
struct Elementwise {
    Type type;
    int inputs;
    Modes modes;
    Unary a, b, c;
    Binary ab, abc;
};

// D = alpha * (op over the reduced modes of a(A)) + beta * c(C). C is not read if beta is 0.
struct Reduction {
    Type type;
    Modes kept, reduced;
    Unary a, c;
    Binary op;
};

} // namespace ck_tensor

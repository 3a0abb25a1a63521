// The operators that a caller chooses at run time, for kernels. `Real` is float or double.
#pragma once

#include <math.h>

#include "ck_kernels/core/portability.hpp"
#include "problems.hpp"

namespace ck_tensor {

// This is a lot of code, so a kernel should call it in few places. See apply_to_all.
template <typename Real>
CK_KERNELS_DEVICE Real apply(Unary op, Real x) {
    switch (op) {
    case Unary::Identity:
    case Unary::Conjugate: break;
    case Unary::Negate: return -x;
    case Unary::Abs: return fabs(x);
    case Unary::Sqrt: return sqrt(x);
    case Unary::Reciprocal: return 1 / x;
    case Unary::Relu: return x < 0 ? Real{0} : x;
    case Unary::Sigmoid: return 1 / (1 + exp(-x));
    case Unary::Tanh: return tanh(x);
    case Unary::Exp: return exp(x);
    case Unary::Log: return log(x);
    case Unary::Sin: return sin(x);
    case Unary::Cos: return cos(x);
    }
    return x;
}

// Inlined in a loop, the constants of double's functions are set up ahead of it, and spill on AMD GPUs.
CK_KERNELS_OUT_OF_LINE double apply_out_of_line(Unary op, double x) { return apply(op, x); }

// The minimum and the maximum are NaN if either operand is.
template <typename Real>
CK_KERNELS_DEVICE Real apply(Binary op, Real x, Real y) {
    switch (op) {
    case Binary::Add: break;
    case Binary::Multiply: return x * y;
    case Binary::Min: return x < y || x != x ? x : y;
    case Binary::Max: return x > y || x != x ? x : y;
    }
    return x + y;
}

// One copy of the operators' code serves all the values. They take turns in the first place, because an
// index that varies would move the array out of registers.
template <typename Real, int Count>
CK_KERNELS_DEVICE void apply_to_all(Unary op, Real (&values)[Count]) {
    if (op == Unary::Identity) return;
    CK_KERNELS_NO_UNROLL
    for (int turn = 0; turn < Count; ++turn) {
        Real result;
        if constexpr (sizeof(Real) == sizeof(double))
            result = apply_out_of_line(op, values[0]);
        else
            result = apply(op, values[0]);
        CK_KERNELS_UNROLL
        for (int i = 1; i < Count; ++i) values[i - 1] = values[i];
        values[Count - 1] = result;
    }
}

} // namespace ck_tensor

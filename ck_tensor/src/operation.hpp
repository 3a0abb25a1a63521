// Checks the caller's tensors, and matches their modes up into the problems that kernels take.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "problems.hpp"

namespace ck_tensor {

size_t element_bytes(Type type);
inline bool is_complex(Type type) { return type == Type::ComplexF32 || type == Type::ComplexF64; }
const char* name_of(Type type);

struct NamedMode {
    int32_t name;
    int64_t length;
    int64_t stride;
};

struct Descriptor {
    Type type;
    std::vector<NamedMode> modes;
    size_t bytes; // From the first element to the end of the last.
};

Descriptor describe(Type type, int32_t rank, const int32_t* names, const int64_t* lengths,
                    const int64_t* strides);

struct Operand {
    const char* name;
    const Descriptor* tensor; // Null if the caller left it out.
    Unary op;
};

// Where a step finds an input: at a place among the operation's inputs, or at one of these.
inline constexpr int no_input = -1, intermediate = -2;

// The work of one kernel.
struct Step {
    std::variant<Contraction, Elementwise, Reduction> problem;
    std::array<int, 3> sources;
    std::array<size_t, 4> bytes; // Of A, B, C and D, with 0 for one that is not there.
    std::string signature;       // The same for equal problems in every build, whatever the modes are called.
};

enum class Kind { Contraction, TrinaryContraction, Permutation, Binary, Trinary, Reduction };

struct Input {
    const char* name;
    bool described;
    bool addend; // The term that beta scales, which is not read if beta is 0.
    bool may_be_output;
};

struct Operation {
    Kind kind;
    Type type;
    std::vector<Input> inputs;
    // One, or two for a trinary contraction, whose first writes the intermediate tensor to the workspace.
    std::vector<Step> steps;
};

Operation contraction(Operand a, Operand b, Operand c, const Descriptor& d);
Operation trinary_contraction(Operand a, Operand b, Operand c, Operand d, const Descriptor& e);
Operation elementwise(std::vector<Operand> inputs, const Descriptor& d, Binary ab, Binary abc);
Operation reduction(Operand a, Operand c, const Descriptor& d, Binary op);

} // namespace ck_tensor

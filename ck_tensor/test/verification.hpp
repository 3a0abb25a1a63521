// Runs an operation with each of its candidate kernels, and compares every byte with a plain reference.
#pragma once

#include <array>

#include "harness.hpp"

// The same numbers with every standard library, so that a seed names a case.
class Random {
public:
    explicit Random(uint64_t seed) : state_(seed) {}

    int64_t below(int64_t limit) {
        uint64_t bits = state_ += 0x9e3779b97f4a7c15u;
        bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
        bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
        return static_cast<int64_t>((bits ^ bits >> 31) % static_cast<uint64_t>(limit));
    }

    std::string shuffled(std::string letters) {
        for (int64_t left = static_cast<int64_t>(letters.size()); left > 1; --left)
            std::swap(letters[left - 1], letters[below(left)]);
        return letters;
    }

private:
    uint64_t state_;
};

enum class Kind { Contraction, TrinaryContraction, Permutation, Binary, Trinary, Reduction };

// Packed takes the default strides. Padded has gaps that keep vectors aligned. Scattered has its modes in a
// random order in memory, odd gaps, and an address that is aligned only for an element.
enum class Layout { Packed, Padded, Scattered };

// The term that beta scales. An element-wise operation has none, and in place its first input is the output.
enum class Addend { None, Apart, Repeated, InPlace };

struct Case {
    Kind kind;
    ck_tensor_type type;
    std::vector<std::string> inputs; // A letter for each mode. The addend is not among them.
    std::string output;
    std::array<int64_t, 128> lengths{}; // By letter.
    std::array<ck_tensor_unary, 4> unary{};
    ck_tensor_binary ab = CK_TENSOR_ADD, abc = CK_TENSOR_ADD; // A reduction takes the first.
    Layout layout = Layout::Packed;
    Addend addend = Addend::None;
};

inline bool is_complex(ck_tensor_type type) { return type >= CK_TENSOR_COMPLEX_F32; }
inline bool is_elementwise(Kind kind) { return kind >= Kind::Permutation && kind <= Kind::Trinary; }

// Ends the program at the first difference.
void verify(const Case& test, Random& random);

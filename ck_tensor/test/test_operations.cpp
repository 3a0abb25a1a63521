// test_operations KIND TYPE awkward | operators | random FIRST_SEED COUNT LOG2_SIZE
#include <algorithm>

#include "verification.hpp"

namespace {

// The lengths are in the order in which the letters first appear.
struct Shape {
    const char* equation;
    std::vector<int64_t> lengths;
};

// Single elements, vectors, primes, either side of a tile's edge, and the most modes. The first is the one
// that every operator is tried on.
const std::vector<Shape> contraction_shapes = {
    {"mk,kn>mn", {5, 7, 3}},
    {",>", {}},
    {"mk,kn>mn", {1, 1, 1}},
    {"k,k>", {257}},
    {"m,n>nm", {67, 3}},
    {"mk,k>m", {131, 19}},
    {"mk,kn>mn", {129, 17, 65}},
    {"km,kn>mn", {20, 132, 68}},
    {"mk,nk>nm", {64, 32, 128}},
    {"km,nk>mn", {36, 8, 60}},
    {"mkb,knb>mnb", {12, 8, 3, 16}},
    {"bkm,nbk>mbn", {3, 5, 7, 2}},
    {"b,b>b", {5}},
    {"smk,kn>mn", {3, 4, 5, 6}},
    {"akbl,lckd>cadb", {4, 3, 5, 8, 12, 2}},
    {"aubvcwdxeyfz,zgyhxiwjvkul>agbhcidjekfl", {2, 2, 2, 2, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2}},
};

// Each pair is the cheapest to start with in one of these.
const std::vector<Shape> trinary_contraction_shapes = {
    {"ij,jk,kl>il", {2, 3, 4, 5}},
    {"ij,jk,kl>il", {67, 9, 20, 2}},
    {"ij,kl,jk>li", {2, 8, 12, 65}},
    {",,>", {}},
    {"k,k,k>", {33}},
    {"i,j,k>kij", {3, 4, 5}},
    {"bij,jbk,kb>ib", {3, 5, 4, 7}},
    {"ijk,jr,kr>ir", {6, 5, 4, 8}},
    {"is,ij,jt>j", {4, 3, 5, 2}},
};

const std::vector<Shape> elementwise_shapes = {
    {"ij,ji,j>ji", {5, 7}},
    {",,>", {}},
    {"i,i,i>i", {1}},
    {"i,i,i>i", {4099}},
    {"ij,ij,ij>ij", {64, 72}},
    {"ij,ji,ij>ji", {131, 67}},
    {"ij,ij,ji>ji", {128, 40}},
    {"ij,i,j>ji", {1031, 3}},
    {"j,,i>ij", {9, 16}},
    {"ijk,kji,jik>ikj", {8, 17, 12}},
    {"ijkl,lkji,jl>klij", {3, 1, 33, 5}},
    {"ijklm,mijkl,lmijk>jmlik", {4, 3, 8, 2, 5}},
    {"ijklmn,nmlkji,kimjnl>mjnkil", {2, 3, 4, 5, 3, 7}},
};

const std::vector<Shape> reduction_shapes = {
    {"ij>i", {9, 5}},
    {">", {}},
    {"ij>ji", {5, 33}},
    {"i>", {2}},
    {"i>", {40961}},
    {"ij>j", {1031, 7}},
    {"ij>i", {7, 1031}},
    {"ij>i", {132, 260}},
    {"ij>j", {3, 1027}},
    {"ij>j", {32768, 2}},
    {"ijk>j", {17, 5, 33}},
    {"ijk>ki", {8, 19, 12}},
    {"aubvcwdxeyfz>fdbeca", {2, 2, 3, 2, 2, 2, 2, 3, 2, 2, 2, 2}},
};

const std::vector<Shape>& shapes_of(Kind kind) {
    if (is_elementwise(kind)) return elementwise_shapes;
    if (kind == Kind::Reduction) return reduction_shapes;
    return kind == Kind::Contraction ? contraction_shapes : trinary_contraction_shapes;
}

size_t input_count(Kind kind) {
    constexpr size_t counts[] = {2, 3, 1, 2, 3, 1};
    return counts[static_cast<int>(kind)];
}

int unary_count(ck_tensor_type type) { return 1 + (is_complex(type) ? CK_TENSOR_CONJUGATE : CK_TENSOR_COS); }

Case case_of(Kind kind, ck_tensor_type type, const Shape& shape) {
    Case test{kind, type, {""}, {}};
    auto length = shape.lengths.begin();
    for (const char* next = shape.equation; *next; ++next) {
        if (*next == ',' || *next == '>') {
            test.inputs.emplace_back();
            continue;
        }
        test.inputs.back() += *next;
        if (!test.lengths[*next]) test.lengths[*next] = *length++;
    }
    test.output = test.inputs.back();
    test.inputs.resize(input_count(kind));
    return test;
}

void awkward(Kind kind, ck_tensor_type type) {
    Random random(0);
    int turn = 0;
    for (const Shape& shape : shapes_of(kind)) {
        Case test = case_of(kind, type, shape);
        for (const auto& [layout, addend] : {std::pair{Layout::Packed, Addend::None},
                                             {Layout::Packed, Addend::InPlace},
                                             {Layout::Padded, Addend::Apart},
                                             {Layout::Scattered, Addend::Repeated}}) {
            test.layout = layout, test.addend = addend;
            if (kind == Kind::Reduction) test.ab = static_cast<ck_tensor_binary>(turn++ % 4);
            verify(test, random);
        }
        ++turn;
    }
}

// Each unary operator on each input, and each pair of binary ones.
void operators(Kind kind, ck_tensor_type type) {
    Random random(0);
    Case plain = case_of(kind, type, shapes_of(kind)[0]);
    plain.addend = Addend::Apart;
    for (size_t input = 0; input < input_count(kind) + !is_elementwise(kind); ++input) {
        for (int op = 1; op < unary_count(type); ++op) {
            Case test = plain;
            test.unary[input] = static_cast<ck_tensor_unary>(op);
            verify(test, random);
        }
    }
    const int pairs = kind == Kind::Trinary ? 16 : kind == Kind::Binary || kind == Kind::Reduction ? 4 : 0;
    for (int pair = 0; pair < pairs; ++pair) {
        plain.ab = static_cast<ck_tensor_binary>(pair % 4),
        plain.abc = static_cast<ck_tensor_binary>(pair / 4);
        plain.unary[0] = CK_TENSOR_SIN;
        verify(plain, random);
    }
}

// For each mode, a bit for each input that has it, and 8 if the output does.
std::vector<int> random_modes(Kind kind, Random& random) {
    std::vector<int> modes;
    const auto add = [&](int64_t most, int tensors) {
        modes.insert(modes.end(), random.below(most + 1), tensors);
    };
    if (kind == Kind::Contraction) {
        add(2, 1 | 2 | 8), add(6, 1 | 8), add(6, 2 | 8), add(6, 1 | 2);
    } else if (kind == Kind::Reduction) {
        add(6, 1 | 8), add(6, 1);
    } else {
        for (int64_t left = 1 + random.below(6); left > 0; --left) {
            const int some = 1 + static_cast<int>(random.below(7));
            modes.push_back(is_elementwise(kind) ? 8 | (random.below(4) ? 7 : some)
                                                 : some | (random.below(2) ? 8 : 0));
        }
    }
    return modes;
}

Case random_case(Kind kind, ck_tensor_type type, int64_t size, Random& random) {
    Case test{kind, type, std::vector<std::string>(input_count(kind)), {}};
    const bool contracts = kind <= Kind::TrinaryContraction;
    std::string growing;
    char letter = 'a';
    for (const int tensors : random_modes(kind, random)) {
        for (size_t input = 0; input < test.inputs.size(); ++input)
            if (tensors >> input & 1) test.inputs[input] += letter;
        if (tensors & 8) test.output += letter;
        // Each batch takes a workgroup of its own, which is slow in the emulator.
        const bool batch = contracts && __builtin_popcount(tensors) > 2;
        if (!batch) growing += letter;
        test.lengths[letter++] = 2;
        size /= 2;
    }
    // Modes take turns at what is left of the size. Powers of two take the vector paths.
    for (const char mode : random.shuffled(growing + growing)) {
        const int64_t factor =
            std::min(random.below(2) ? int64_t{1} << random.below(6) : 1 + random.below(12), size);
        if (factor > 1) test.lengths[mode] *= factor, size /= factor;
        if (test.lengths[mode] > 1 && random.below(4) == 0) --test.lengths[mode];
    }
    for (std::string& modes : test.inputs) modes = random.shuffled(modes);
    test.output = random.shuffled(test.output);
    test.layout = static_cast<Layout>(random.below(3));
    test.addend = static_cast<Addend>(random.below(4));
    if (!contracts) {
        test.ab = static_cast<ck_tensor_binary>(random.below(4));
        test.abc = static_cast<ck_tensor_binary>(random.below(4));
    }
    // A long product of anything but whole numbers leaves the type's range.
    const bool product = kind == Kind::Reduction && test.ab == CK_TENSOR_MULTIPLY;
    for (ck_tensor_unary& op : test.unary)
        if (random.below(4) == 0)
            op = static_cast<ck_tensor_unary>(random.below(product ? 4 : unary_count(type)));
    return test;
}

int index_of(const std::string& word, std::initializer_list<const char*> words) {
    const auto found = std::find(words.begin(), words.end(), word);
    require(found != words.end(), word + " is a kind, a type or a suite, in that order");
    return static_cast<int>(found - words.begin());
}

} // namespace

int main(int count, char** words) {
    require(count >= 4, "the arguments are KIND TYPE awkward|operators|random");
    const auto kind = static_cast<Kind>(index_of(
        words[1], {"contraction", "trinary_contraction", "permutation", "binary", "trinary", "reduction"}));
    const auto type = static_cast<ck_tensor_type>(
        index_of(words[2], {"f16", "bf16", "f32", "f64", "complex_f32", "complex_f64"}));
    const int suite = index_of(words[3], {"awkward", "operators", "random"});
    if (suite == 0) awkward(kind, type);
    if (suite == 1) operators(kind, type);
    if (suite != 2) return 0;
    require(count == 7 && atoi(words[5]) > 0 && atoi(words[6]) > 0 && atoi(words[6]) < 30,
            "random is followed by FIRST_SEED COUNT LOG2_SIZE");
    for (int seed = atoi(words[4]), end = seed + atoi(words[5]); seed < end; ++seed) {
        printf("seed %d: ", seed);
        Random random(seed * 8 + type);
        verify(random_case(kind, type, int64_t{1} << atoi(words[6]), random), random);
    }
}

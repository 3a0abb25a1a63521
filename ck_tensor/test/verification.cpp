#include "verification.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstring>

#include "ck_kernels/core/convert.hpp"
#include "device_memory.h"

namespace {

using Value = std::complex<double>;
using Bytes = std::vector<unsigned char>;
using ck_kernels::bf16_t;
using ck_kernels::half_t;

// The first is NaN in every type, so a stray read spoils the result. The second shows a stray write.
constexpr unsigned char nan_byte = 0xff, guard_byte = 0xfe;
constexpr size_t guard_bytes = 256;

struct Codec {
    size_t bytes;
    double last_place;
    void (*store)(Value, void*);
    Value (*load)(const void*);
};

template <typename T>
Codec codec(double last_place) {
    const auto store = [](Value value, void* place) {
        if constexpr (sizeof(T) == 2)
            *static_cast<T*>(place) = ck_kernels::from_float<T>(static_cast<float>(value.real()));
        else if constexpr (std::is_floating_point_v<T>)
            *static_cast<T*>(place) = static_cast<T>(value.real());
        else
            *static_cast<T*>(place) = T(value);
    };
    const auto load = [](const void* place) -> Value {
        if constexpr (sizeof(T) == 2)
            return ck_kernels::to_float(*static_cast<const T*>(place));
        else
            return Value(*static_cast<const T*>(place));
    };
    return {sizeof(T), last_place, store, load};
}

// In the order of ck_tensor_type.
const Codec codecs[] = {codec<half_t>(0x1p-10),
                        codec<bf16_t>(0x1p-7),
                        codec<float>(0x1p-23),
                        codec<double>(0x1p-52),
                        codec<std::complex<float>>(0x1p-23),
                        codec<Value>(0x1p-52)};

Value apply(ck_tensor_unary op, Value value) {
    const double x = value.real();
    switch (op) {
    case CK_TENSOR_IDENTITY:
        break;
    case CK_TENSOR_NEGATE:
        return -value;
    case CK_TENSOR_CONJUGATE:
        return std::conj(value);
    case CK_TENSOR_ABS:
        return std::abs(x);
    case CK_TENSOR_SQRT:
        return std::sqrt(x);
    case CK_TENSOR_RECIPROCAL:
        return 1 / x;
    case CK_TENSOR_RELU:
        return std::max(x, 0.0);
    case CK_TENSOR_SIGMOID:
        return (1 + std::tanh(x / 2)) / 2;
    case CK_TENSOR_TANH:
        return std::tanh(x);
    case CK_TENSOR_EXP:
        return std::exp(x);
    case CK_TENSOR_LOG:
        return std::log(x);
    case CK_TENSOR_SIN:
        return std::sin(x);
    case CK_TENSOR_COS:
        return std::cos(x);
    }
    return value;
}

Value apply(ck_tensor_binary op, Value x, Value y) {
    if (op == CK_TENSOR_MIN) return std::min(x.real(), y.real());
    if (op == CK_TENSOR_MAX) return std::max(x.real(), y.real());
    return op == CK_TENSOR_ADD ? x + y : x * y;
}

using Point = std::array<int64_t, 128>; // A coordinate for each letter.

// Calls `visit` with `point` at each place along the modes, and leaves it as it was.
template <typename Visit>
void for_each(const Case& test, const std::string& modes, Point& point, const Visit& visit) {
    for (size_t mode = 0;;) {
        visit();
        for (mode = 0; mode < modes.size() && ++point[modes[mode]] == test.lengths[modes[mode]]; ++mode)
            point[modes[mode]] = 0;
        if (mode == modes.size()) return;
    }
}

struct Tensor {
    std::string modes;
    std::vector<int64_t> strides;
    size_t first = 0; // The first element's place in `bytes`.
    Bytes bytes;

    size_t place(const Case& test, const Point& point) const {
        int64_t offset = 0;
        for (size_t mode = 0; mode < modes.size(); ++mode) offset += point[modes[mode]] * strides[mode];
        return first + static_cast<size_t>(offset) * codecs[test.type].bytes;
    }

    Descriptor descriptor(const Case& test) const {
        std::vector<int64_t> lengths;
        for (const char mode : modes) lengths.push_back(test.lengths[mode]);
        return describe(modes, lengths, test.layout == Layout::Packed ? std::vector<int64_t>() : strides,
                        test.type);
    }
};

// An input ends as near to the end of its memory as its alignment allows: the emulator has no page after it.
Tensor lay_out(const Case& test, const std::string& modes, bool output, Random& random) {
    const bool scattered = test.layout == Layout::Scattered;
    Tensor tensor{modes, std::vector<int64_t>(modes.size()), 0, {}};
    int64_t stride = scattered ? 1 + random.below(2) : 1, span = 1;
    int gaps = test.layout == Layout::Packed ? 0 : 2;
    for (const char mode : scattered ? random.shuffled(modes) : modes) {
        tensor.strides[modes.find(mode)] = stride;
        span += stride * (test.lengths[mode] - 1);
        stride = stride * test.lengths[mode] + (gaps-- <= 0 ? 0 : scattered ? random.below(3) : 8);
    }
    const size_t element = codecs[test.type].bytes;
    const size_t rest = (scattered ? span | 1 : (span + 7) / 8 * 8) * element + (output ? guard_bytes : 0);
    tensor.bytes.assign((rest / guard_bytes + 2) * guard_bytes, output ? guard_byte : nan_byte);
    tensor.first = tensor.bytes.size() - rest;
    return tensor;
}

// On whole numbers, such an operation has one right answer, in whatever order it is done. The least and the
// greatest of a few whole numbers would say little.
bool is_exact(const Case& test) {
    const auto keeps_whole = [](ck_tensor_unary op) { return op <= CK_TENSOR_ABS || op == CK_TENSOR_RELU; };
    return test.ab <= CK_TENSOR_MULTIPLY && std::all_of(test.unary.begin(), test.unary.end(), keeps_whole);
}

void fill(const Case& test, Tensor& tensor, ck_tensor_unary op, Random& random) {
    const bool exact = is_exact(test),
               product = test.kind == Kind::Reduction && test.ab == CK_TENSOR_MULTIPLY;
    int doublings = 0; // Few, so that a long product stays in range.
    const auto draw = [&] {
        const double sign = op == CK_TENSOR_SQRT || op == CK_TENSOR_LOG || random.below(2) ? 1 : -1;
        if (!exact) return sign * (0.5 + static_cast<double>(random.below(int64_t{1} << 52)) * 0x1p-52);
        if (product) return sign * (random.below(4) == 0 && ++doublings < 10 ? 2 : 1);
        return sign * static_cast<double>(1 + random.below(is_elementwise(test.kind) ? 100 : 3));
    };
    Point point{};
    for_each(test, tensor.modes, point, [&] {
        codecs[test.type].store({draw(), draw()}, &tensor.bytes[tensor.place(test, point)]);
    });
}

struct Problem {
    const Case& test;
    std::vector<Tensor> inputs; // With the addend last, if there is one.
    Tensor output;
    int in_place = -1; // Which input is the output.
    std::string summed;
    std::array<Value, 3> scalars{1, 0, 0};

    Value read(size_t input, const Point& point) const {
        const Tensor& tensor = inputs[input];
        return apply(test.unary[input], codecs[test.type].load(&tensor.bytes[tensor.place(test, point)]));
    }
};

Problem problem_of(const Case& test, Random& random) {
    Problem problem{test, {}, lay_out(test, test.output, true, random), -1, {}};
    std::vector<std::string> modes = test.inputs;
    if (test.addend != Addend::None && !is_elementwise(test.kind)) {
        const size_t kept = test.addend == Addend::Repeated ? test.output.size() / 2 : std::string::npos;
        modes.push_back(test.addend == Addend::InPlace ? test.output
                                                       : random.shuffled(test.output).substr(0, kept));
    }
    if (test.addend == Addend::InPlace)
        problem.in_place = is_elementwise(test.kind) ? 0 : static_cast<int>(modes.size()) - 1;
    for (const std::string& each : modes) {
        const bool shared = static_cast<int>(problem.inputs.size()) == problem.in_place;
        Tensor tensor = shared ? problem.output : lay_out(test, each, false, random);
        fill(test, tensor, test.unary[problem.inputs.size()], random);
        if (shared) problem.output = tensor;
        problem.inputs.push_back(std::move(tensor));
        for (const char mode : each)
            if ((test.output + problem.summed).find(mode) == std::string::npos) problem.summed += mode;
    }
    const double imaginary = is_complex(test.type) ? 1 : 0;
    // A plain product may take another path than one with scalars.
    if (test.addend != Addend::None || test.layout == Layout::Scattered) problem.scalars[0] = {-2, imaginary};
    if (test.addend != Addend::None || is_elementwise(test.kind)) problem.scalars[1] = {0.5, -imaginary};
    problem.scalars[2] = 4;
    return problem;
}

struct Expected {
    size_t place;
    Value value;
    double tolerance;
};

Expected reference(const Problem& problem, Point& point) {
    const Case& test = problem.test;
    const size_t factors = test.inputs.size();
    const auto size = [](Value value) { return 1 + std::abs(value.real()) + std::abs(value.imag()); };
    Value value;
    double magnitude = 1, terms = 0; // The first bounds every partial result.
    if (is_elementwise(test.kind)) {
        for (size_t input = 0; input < factors; ++input) {
            const Value next = problem.scalars[input] * problem.read(input, point);
            value = input == 0 ? next : apply(input == 1 ? test.ab : test.abc, value, next);
            magnitude *= size(next);
        }
    } else {
        const ck_tensor_binary op = test.kind == Kind::Reduction ? test.ab : CK_TENSOR_ADD;
        for_each(test, problem.summed, point, [&] {
            Value term = 1;
            for (size_t input = 0; input < factors; ++input) term *= problem.read(input, point);
            value = terms++ == 0 ? term : apply(op, value, term);
            magnitude = op == CK_TENSOR_ADD ? magnitude + size(term) : size(value);
        });
        const Value addend =
            test.addend == Addend::None ? 0 : problem.scalars[1] * problem.read(factors, point);
        value = problem.scalars[0] * value + addend;
        magnitude = magnitude * size(problem.scalars[0]) + size(addend);
    }
    const Codec& stored = codecs[test.type];
    const double working_place = std::min(stored.last_place, 0x1p-23);
    double tolerance = is_exact(test) ? 0 : (4 + std::sqrt(terms)) * working_place * magnitude;
    // A 16-bit type is rounded at the end, and between the steps of a trinary contraction.
    if (stored.bytes == 2)
        tolerance +=
            stored.last_place * (test.kind == Kind::TrinaryContraction ? magnitude / 2 : std::abs(value));
    return {problem.output.place(test, point), value, tolerance};
}

Operation operation_for(const Problem& problem) {
    const Case& test = problem.test;
    std::vector<Descriptor> owners;
    const ck_tensor_descriptor* in[4] = {};
    for (size_t input = 0; input < problem.inputs.size(); ++input)
        in[input] = owners.emplace_back(problem.inputs[input].descriptor(test)).get();
    const ck_tensor_descriptor* out = owners.emplace_back(problem.output.descriptor(test)).get();
    const auto [a, b, c, d] = test.unary;
    switch (test.kind) {
    case Kind::Contraction:
        return operation_of(ck_tensor_create_contraction, in[0], a, in[1], b, in[2], c, out);
    case Kind::TrinaryContraction:
        return operation_of(ck_tensor_create_trinary_contraction, in[0], a, in[1], b, in[2], c, in[3], d,
                            out);
    case Kind::Permutation:
        return operation_of(ck_tensor_create_permutation, in[0], a, out);
    case Kind::Binary:
        return operation_of(ck_tensor_create_elementwise_binary, in[0], a, in[1], b, out, test.ab);
    case Kind::Trinary:
        return operation_of(ck_tensor_create_elementwise_trinary, in[0], a, in[1], b, in[2], c, out, test.ab,
                            test.abc);
    case Kind::Reduction:
        break;
    }
    return operation_of(ck_tensor_create_reduction, in[0], a, in[1], b, out, test.ab);
}

ck_tensor_status queue(const Problem& problem, const ck_tensor_plan* plan, void* const* in, void* out,
                       void* workspace, size_t bytes) {
    const auto [x, y, z] = problem.scalars;
    const ck_tensor_scalar alpha{x.real(), x.imag()}, beta{y.real(), y.imag()};
    switch (problem.test.kind) {
    case Kind::Contraction:
        return ck_tensor_contract(plan, alpha, in[0], in[1], beta, in[2], out, workspace, bytes, nullptr);
    case Kind::TrinaryContraction:
        return ck_tensor_contract_trinary(plan, alpha, in[0], in[1], in[2], beta, in[3], out, workspace,
                                          bytes, nullptr);
    case Kind::Permutation:
        return ck_tensor_permute(plan, alpha.real, in[0], out, nullptr);
    case Kind::Binary:
        return ck_tensor_elementwise_binary(plan, alpha.real, in[0], beta.real, in[1], out, nullptr);
    case Kind::Trinary:
        return ck_tensor_elementwise_trinary(plan, alpha.real, in[0], beta.real, in[1], z.real(), in[2], out,
                                             nullptr);
    case Kind::Reduction:
        break;
    }
    return ck_tensor_reduce(plan, alpha.real, in[0], beta.real, in[1], out, workspace, bytes, nullptr);
}

// Gives the output's memory as the plan leaves it. Nothing else may change but the workspace.
Bytes run(const Problem& problem, const Plan& plan) {
    const size_t bytes = workspace_of(plan);
    const Tensor workspace{{}, {}, 0, Bytes(bytes + guard_bytes, nan_byte)};
    std::vector<const Tensor*> tensors{&problem.output, &workspace};
    for (const Tensor& input : problem.inputs) tensors.push_back(&input);
    void *memory[6], *first[6] = {};
    for (size_t i = 0; i < tensors.size(); ++i) {
        memory[i] = to_device(tensors[i]->bytes.data(), tensors[i]->bytes.size());
        first[i] = static_cast<char*>(memory[i]) + tensors[i]->first;
    }
    if (problem.in_place >= 0) first[2 + problem.in_place] = first[0];
    require_ok(queue(problem, plan.get(), first + 2, first[0], first[1], bytes));

    Bytes result;
    for (size_t i = 0; i < tensors.size(); ++i) {
        const Bytes& before = tensors[i]->bytes;
        Bytes after(before.size());
        to_host(after.data(), memory[i], after.size());
        device_free(memory[i], after.size());
        const size_t start = tensors[i] == &workspace ? bytes : 0;
        if (i == 0)
            result = std::move(after);
        else
            require(std::equal(before.begin() + start, before.end(), after.begin() + start),
                    kernel_of(plan) + " writes to no input, and not past its workspace");
    }
    return result;
}

void print(const Case& test) {
    for (const std::string& input : test.inputs) printf("%s ", input.c_str());
    printf("-> %s;", test.output.c_str());
    for (int letter = 'a'; letter <= 'z'; ++letter)
        if (test.lengths[letter]) printf(" %c=%lld", letter, static_cast<long long>(test.lengths[letter]));
    printf("; unary %d %d %d %d; binary %d %d; layout %d; addend %d\n", test.unary[0], test.unary[1],
           test.unary[2], test.unary[3], test.ab, test.abc, static_cast<int>(test.layout),
           static_cast<int>(test.addend));
    fflush(stdout);
}

} // namespace

void verify(const Case& test, Random& random) {
    print(test);
    const Problem problem = problem_of(test, random);
    std::vector<Expected> expected;
    Point point{};
    for_each(test, test.output, point, [&] { expected.push_back(reference(problem, point)); });

    const Codec& stored = codecs[test.type];
    const Operation operation = operation_for(problem);
    int32_t candidates = 0;
    require_ok(ck_tensor_count_candidates(operation.get(), &candidates));
    require(candidates > 0, "there is a candidate");
    for (int32_t candidate = 0; candidate < candidates; ++candidate) {
        const Plan plan = plan_of(new_handle(), operation, prefer(CK_TENSOR_BY_RULE, candidate));
        printf("  %s\n", kernel_of(plan).c_str());
        fflush(stdout);
        Bytes result = run(problem, plan);
        for (const auto& [place, value, tolerance] : expected) {
            const Value got = stored.load(&result[place]);
            stored.store(value, &result[place]);
            if (got != stored.load(&result[place]) && !(std::abs(got - value) <= tolerance)) {
                fprintf(stderr, "element %zu is (%.17g, %.17g), and should be within %g of (%.17g, %.17g)\n",
                        (place - problem.output.first) / stored.bytes, got.real(), got.imag(), tolerance,
                        value.real(), value.imag());
                exit(1);
            }
            std::memset(&result[place], guard_byte, stored.bytes);
        }
        require(result == Bytes(result.size(), guard_byte),
                "nothing is written around or between the output's elements");
    }
}

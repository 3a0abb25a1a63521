#include "operation.hpp"

#include <algorithm>
#include <cinttypes>
#include <optional>
#include <tuple>

#include "log.hpp"

namespace ck_tensor {
namespace {

constexpr ck_tensor_status invalid = CK_TENSOR_INVALID_ARGUMENT;

// Far enough below 2^63 that no offset in bytes overflows, nor a stride times its length.
constexpr int64_t most_elements = int64_t{1} << 56;

int64_t multiply_add(int64_t x, int64_t y, int64_t addend, const char* what) {
    int64_t product = 0;
    if (__builtin_mul_overflow(x, y, &product) || product > most_elements - addend)
        fail(invalid, "%s overflows the limit of 2^56", what);
    return product + addend;
}

std::string label(int32_t name) {
    const bool letter = (name >= 'a' && name <= 'z') || (name >= 'A' && name <= 'Z');
    return letter ? std::string{'\'', static_cast<char>(name), '\''} : std::to_string(name);
}

const NamedMode* find(const Descriptor* tensor, int32_t name) {
    if (!tensor) return nullptr;
    for (const NamedMode& mode : tensor->modes)
        if (mode.name == name) return &mode;
    return nullptr;
}

// Leaves out the modes of length 1, whose strides mean nothing.
std::vector<NamedMode> by_stride(const Descriptor& tensor) {
    std::vector<NamedMode> modes;
    for (const NamedMode& mode : tensor.modes) {
        const auto later = [&](const NamedMode& other) { return other.stride > mode.stride; };
        if (mode.length > 1) modes.insert(std::find_if(modes.begin(), modes.end(), later), mode);
    }
    return modes;
}

void check_output(const Descriptor& output) {
    int64_t last = 0;
    for (const NamedMode& mode : by_stride(output)) {
        if (mode.stride <= last) {
            fail(invalid,
                 "the output may overlap itself: mode %s has a stride of %" PRId64
                 ", and needs at least %" PRId64,
                 label(mode.name).c_str(), mode.stride, last + 1);
        }
        last += mode.stride * (mode.length - 1);
    }
}

void check_lengths(const Operand& one, const Operand& other) {
    for (const NamedMode& mode : one.tensor->modes) {
        if (const NamedMode* same = find(other.tensor, mode.name); same && same->length != mode.length) {
            fail(invalid, "mode %s has a length of %" PRId64 " in %s, and of %" PRId64 " in %s",
                 label(mode.name).c_str(), mode.length, one.name, same->length, other.name);
        }
    }
}

void check_within_output(const Operand& input, const Descriptor& output) {
    if (!input.tensor) return;
    for (const NamedMode& mode : input.tensor->modes) {
        if (!find(&output, mode.name))
            fail(invalid, "mode %s of %s is not in the output", label(mode.name).c_str(), input.name);
    }
}

bool has_layout_of(const Descriptor* input, const Descriptor& output) {
    return std::all_of(output.modes.begin(), output.modes.end(), [&](const NamedMode& mode) {
        const NamedMode* same = find(input, mode.name);
        return mode.length == 1 || (same && same->stride == mode.stride);
    });
}

// Checks what holds for every kind. In one that sums or reduces, the last input is the addend.
Operation begin_operation(Kind kind, const std::vector<Operand>& inputs, const Descriptor& output) {
    const bool contracts = kind == Kind::Contraction || kind == Kind::TrinaryContraction;
    const bool has_addend = contracts || kind == Kind::Reduction;
    if (is_complex(output.type) && !contracts)
        fail(CK_TENSOR_NOT_SUPPORTED, "only contractions take complex tensors");
    check_output(output);
    Operation operation{kind, output.type, {}, {}};
    for (const Operand& input : inputs) {
        const bool addend = has_addend && &input == &inputs.back(), pointwise = addend || !has_addend;
        operation.inputs.push_back(
            {input.name, input.tensor != nullptr, addend, pointwise && has_layout_of(input.tensor, output)});
        if (!input.tensor && addend) continue;
        if (!input.tensor) fail(invalid, "the descriptor of %s is null", input.name);
        if (input.tensor->type != output.type) {
            fail(CK_TENSOR_NOT_SUPPORTED, "%s is %s and the output is %s, and they must have one type",
                 input.name, name_of(input.tensor->type), name_of(output.type));
        }
        if (is_complex(output.type) && input.op > Unary::Conjugate)
            fail(CK_TENSOR_NOT_SUPPORTED, "%s is complex, and can only be negated or conjugated", input.name);
        for (const Operand& other : inputs) check_lengths(input, other);
        check_lengths(input, {"the output", &output, {}});
        if (pointwise) check_within_output(input, output);
    }
    for (const NamedMode& mode : output.modes) {
        const auto has_it = [&](const Operand& input) { return find(input.tensor, mode.name); };
        if (has_addend && std::none_of(inputs.begin(), inputs.end() - 1, has_it))
            fail(invalid, "mode %s of the output comes from no input", label(mode.name).c_str());
    }
    return operation;
}

using Tensors = std::array<const Descriptor*, 4>; // A, B, C and D.

struct Matched {
    Mode mode;
    std::array<bool, 4> in;
};

// Each mode of a length above 1, once.
std::vector<Matched> match(const Tensors& tensors) {
    std::vector<Matched> all;
    int64_t count = 1;
    for (int first = A; first <= D; ++first) {
        if (!tensors[first]) continue;
        for (const NamedMode& mode : tensors[first]->modes) {
            Matched matched{{mode.length, {}}, {}};
            for (int tensor = A; tensor <= D; ++tensor) {
                if (const NamedMode* same = find(tensors[tensor], mode.name))
                    matched.in[tensor] = true, matched.mode.strides[tensor] = same->stride;
            }
            if (mode.length == 1 || std::count(matched.in.begin(), matched.in.begin() + first, true))
                continue;
            count = multiply_add(count, mode.length, 0, "the product of the operation's lengths");
            all.push_back(matched);
        }
    }
    return all;
}

bool merge_a_pair(Modes& modes) {
    for (Mode& inner : modes) {
        for (auto outer = modes.begin(); outer != modes.end(); ++outer) {
            const auto follows = [&](int64_t near, int64_t far) { return near * inner.length == far; };
            if (&inner == &*outer ||
                !std::equal(inner.strides.begin(), inner.strides.end(), outer->strides.begin(), follows))
                continue;
            inner.length *= outer->length;
            modes.erase(outer);
            return true;
        }
    }
    return false;
}

// The modes that `wanted` takes, merged and in a fixed order. They are added to the signature.
Modes group(const std::vector<Matched>& all, const char* name, std::string& signature,
            bool (*wanted)(const std::array<bool, 4>& in)) {
    const auto order = [](const Mode& mode) { return std::tie(mode.strides[D], mode.strides, mode.length); };
    Modes modes;
    for (const Matched& each : all) {
        const auto later = [&](const Mode& other) { return order(other) > order(each.mode); };
        if (wanted(each.in)) modes.insert(std::find_if(modes.begin(), modes.end(), later), each.mode);
    }
    while (merge_a_pair(modes)) {
    }
    if (modes.size() > max_modes) {
        fail(CK_TENSOR_NOT_SUPPORTED,
             "there are %zu %s modes that cannot be merged, and at most %d are supported", modes.size(), name,
             max_modes);
    }
    signature.append(" ").append(name);
    for (const Mode& mode : modes) {
        signature.append(" ").append(std::to_string(mode.length));
        for (const int64_t stride : mode.strides) signature.append(",").append(std::to_string(stride));
    }
    return modes;
}

// The numbers of the operators are those of the C API, and so never change.
template <typename... Operators>
Step begin_step(const char* name, const Tensors& tensors, std::array<int, 3> sources,
                Operators... operators) {
    Step step{{}, sources, {}, name};
    for (int tensor = A; tensor <= D; ++tensor)
        step.bytes[tensor] = tensors[tensor] ? tensors[tensor]->bytes : 0;
    step.signature.append(" ").append(name_of(tensors[D]->type));
    for (const int op : {static_cast<int>(operators)...})
        step.signature.append(" ").append(std::to_string(op));
    return step;
}

// An addend that is left out is never read. With the output's strides, it rules no kernel out.
const Descriptor* or_output(const Operand& addend, const Descriptor& output) {
    return addend.tensor ? addend.tensor : &output;
}

Step contraction_step(Operand a, Operand b, Operand c, const Descriptor& d, std::array<int, 3> sources) {
    Step step = begin_step("contraction", {a.tensor, b.tensor, c.tensor, &d}, sources, a.op, b.op, c.op);
    const std::vector<Matched> all = match({a.tensor, b.tensor, or_output(c, d), &d});
    step.problem =
        Contraction{d.type,
                    group(all, "batch", step.signature, [](auto& in) { return in[A] && in[B] && in[D]; }),
                    group(all, "M", step.signature, [](auto& in) { return !in[B] && in[D]; }),
                    group(all, "N", step.signature, [](auto& in) { return !in[A] && in[D]; }),
                    group(all, "K", step.signature, [](auto& in) { return !in[D]; }),
                    a.op,
                    b.op,
                    c.op};
    return step;
}

// What is left of x and y once they are contracted, with the modes that the next step needs. Those of x alone
// come first, then those of y alone, and each keep their order in memory, so that they still merge.
Descriptor product_of(const Descriptor& x, const Descriptor& y, const Descriptor& z,
                      const Descriptor& output) {
    std::vector<int32_t> names;
    std::vector<int64_t> lengths;
    const auto take = [&](const Descriptor& from, const Descriptor& other, bool shared) {
        for (const NamedMode& mode : by_stride(from)) {
            const bool needed = find(&z, mode.name) || find(&output, mode.name);
            if (needed && shared == (find(&other, mode.name) != nullptr))
                names.push_back(mode.name), lengths.push_back(mode.length);
        }
    };
    take(x, y, false);
    take(y, x, false);
    take(x, y, true);
    return describe(x.type, static_cast<int32_t>(names.size()), names.data(), lengths.data(), nullptr);
}

double multiplications(const Step& step) {
    const Contraction& problem = std::get<Contraction>(step.problem);
    double count = 1;
    for (const Modes* modes : {&problem.batch, &problem.m, &problem.n, &problem.k})
        for (const Mode& mode : *modes) count *= static_cast<double>(mode.length);
    return count;
}

} // namespace

size_t element_bytes(Type type) {
    constexpr size_t bytes[] = {2, 2, 4, 8, 8, 16};
    return bytes[static_cast<int>(type)];
}

const char* name_of(Type type) {
    constexpr const char* names[] = {"f16", "bf16", "f32", "f64", "complex f32", "complex f64"};
    return names[static_cast<int>(type)];
}

Descriptor describe(Type type, int32_t rank, const int32_t* names, const int64_t* lengths,
                    const int64_t* strides) {
    if (rank < 0 || rank > CK_TENSOR_MAX_RANK)
        fail(invalid, "the rank is %d, and must be from 0 to %d", rank, CK_TENSOR_MAX_RANK);
    if (rank > 0 && !(names && lengths)) fail(invalid, "%s is null", names ? "lengths" : "modes");
    Descriptor tensor{type, {}, 0};
    int64_t count = 1, span = 1;
    for (int32_t index = 0; index < rank; ++index) {
        const NamedMode mode{names[index], lengths[index], strides ? strides[index] : count};
        const char* fault = find(&tensor, mode.name) ? "is repeated"
                            : mode.length < 1        ? "has a length below 1"
                            : mode.stride < 0        ? "has a negative stride"
                                                     : nullptr;
        if (fault) fail(invalid, "mode %s %s", label(mode.name).c_str(), fault);
        count = multiply_add(count, mode.length, 0, "the count of elements");
        span = multiply_add(mode.stride, mode.length - 1, span, "the offset of the last element");
        tensor.modes.push_back(mode);
    }
    tensor.bytes = static_cast<size_t>(span) * element_bytes(type);
    return tensor;
}

Operation contraction(Operand a, Operand b, Operand c, const Descriptor& d) {
    Operation operation = begin_operation(Kind::Contraction, {a, b, c}, d);
    operation.steps.push_back(contraction_step(a, b, c, d, {0, 1, 2}));
    return operation;
}

Operation trinary_contraction(Operand a, Operand b, Operand c, Operand d, const Descriptor& e) {
    const std::vector<Operand> inputs{a, b, c, d};
    Operation operation = begin_operation(Kind::TrinaryContraction, inputs, e);
    std::optional<Failure> refusal;
    double fewest = 0;
    for (const auto& [x, y, z] : {std::array{0, 1, 2}, std::array{1, 2, 0}, std::array{0, 2, 1}}) {
        try {
            const Descriptor product = product_of(*inputs[x].tensor, *inputs[y].tensor, *inputs[z].tensor, e);
            std::vector<Step> steps{
                contraction_step(inputs[x], inputs[y], {}, product, {x, y, no_input}),
                contraction_step({"", &product, {}}, inputs[z], d, e, {intermediate, z, 3})};
            const double count = multiplications(steps[0]) + multiplications(steps[1]);
            if (operation.steps.empty() || count < fewest) operation.steps = std::move(steps), fewest = count;
        } catch (const Failure& failure) {
            refusal = failure; // Another order may stay within the limits.
        }
    }
    if (operation.steps.empty()) throw *refusal;
    return operation;
}

Operation elementwise(std::vector<Operand> inputs, const Descriptor& d, Binary ab, Binary abc) {
    constexpr Kind kinds[] = {Kind::Permutation, Kind::Binary, Kind::Trinary};
    const int count = static_cast<int>(inputs.size());
    Operation operation = begin_operation(kinds[count - 1], inputs, d);
    inputs.resize(3);
    const Operand &a = inputs[0], &b = inputs[1], &c = inputs[2];
    const Tensors tensors{a.tensor, b.tensor, c.tensor, &d};
    Step step = begin_step("elementwise", tensors, {0, count > 1 ? 1 : no_input, count > 2 ? 2 : no_input},
                           count, a.op, b.op, c.op, ab, abc);
    const Modes modes = group(match(tensors), "output", step.signature, [](auto& in) { return in[D]; });
    step.problem = Elementwise{d.type, count, modes, a.op, b.op, c.op, ab, abc};
    operation.steps.push_back(std::move(step));
    return operation;
}

Operation reduction(Operand a, Operand c, const Descriptor& d, Binary op) {
    Operation operation = begin_operation(Kind::Reduction, {a, c}, d);
    Step step = begin_step("reduction", {a.tensor, nullptr, c.tensor, &d}, {0, no_input, 1}, a.op, c.op, op);
    const std::vector<Matched> all = match({a.tensor, nullptr, or_output(c, d), &d});
    step.problem = Reduction{d.type,
                             group(all, "kept", step.signature, [](auto& in) { return in[D]; }),
                             group(all, "reduced", step.signature, [](auto& in) { return !in[D]; }),
                             a.op,
                             c.op,
                             op};
    operation.steps.push_back(std::move(step));
    return operation;
}

} // namespace ck_tensor

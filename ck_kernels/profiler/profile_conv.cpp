#include <stdexcept>

#include "ck_kernels/instances/grouped_conv.hpp"
#include "device.hpp"
#include "profile.hpp"

namespace ck_kernels::profiler {
namespace {

template <index_t Dims>
ConvProblem<Dims> read_problem(Options& options, const std::vector<index_t>& input) {
    ConvProblem<Dims> p{};
    p.batch = options.number("batch", 1);
    p.groups = options.number("groups", 1);
    p.input_channels = options.number("c");
    p.output_channels = options.number("k");
    const auto copy = [](const std::vector<index_t>& from, index_t* to) {
        std::copy(from.begin(), from.end(), to);
    };
    copy(input, p.input);
    copy(options.numbers("filter", Dims), p.filter);
    copy(options.numbers("stride", Dims, 1), p.stride);
    copy(options.numbers("dilation", Dims, 1), p.dilation);
    const std::vector<index_t> pad = options.numbers("pad", Dims, 0);
    copy(pad, p.pad_before);
    copy(options.has("pad-after") ? options.numbers("pad-after", Dims) : pad, p.pad_after);
    require(check_conv_shape(p), "the problem is not valid");
    return p;
}

template <index_t Dims>
Workload workload_of(const ConvProblem<Dims>& p, Computation computation, DataType type) {
    ConvDefinition conv{p.batch, p.groups, p.input_channels, p.output_channels, {1}, {1}, {1}, {1}, {1}, {0}};
    for (index_t d = 0, to = 3 - Dims; d < Dims; ++d, ++to) {
        conv.input[to] = p.input[d];
        conv.filter[to] = p.filter[d];
        conv.stride[to] = p.stride[d];
        conv.dilation[to] = p.dilation[d];
        conv.pad[to] = p.pad_before[d];
        const long_index_t window = (conv.filter[to] - 1) * conv.dilation[to] + 1;
        conv.output[to] = (conv.input[to] + conv.pad[to] + p.pad_after[d] - window) / conv.stride[to] + 1;
    }
    const long_index_t pixels = conv.batch * conv.output[0] * conv.output[1] * conv.output[2];
    const Tensor x{type, p.input_size()}, w{type, p.weight_size()}, y{type, pixels * conv.groups * conv.k};
    const double operations = 2.0 * static_cast<double>(pixels) * static_cast<double>(w.size);
    if (computation == Computation::ConvForward)
        return {computation, x, w, y, conv.taps() * conv.c, operations, {}, conv};
    if (computation == Computation::ConvBackwardData)
        return {computation, y, w, x, conv.taps() * conv.k, operations, {}, conv};
    return {computation, y, x, w, pixels, operations, {}, conv};
}

template <typename T, index_t Dims>
std::vector<Candidate> candidates_of(const Settings& settings, const ConvProblem<Dims>& problem,
                                     Computation computation, index_t split_k) {
    const auto in = [](void* data) { return static_cast<const T*>(data); };
    if (computation == Computation::ConvForward) {
        return candidates<DeviceConvForward<T, Dims>>(settings, problem, [=](const Memory& m) {
            return ConvForwardArgument<T, Dims>{problem, in(m.a), in(m.b), static_cast<T*>(m.c)};
        });
    }
    if (computation == Computation::ConvBackwardData) {
        return candidates<DeviceConvBackwardData<T, Dims>>(settings, problem, [=](const Memory& m) {
            return ConvBackwardDataArgument<T, Dims>{problem, in(m.a), in(m.b), static_cast<T*>(m.c)};
        });
    }
    const ConvBackwardWeightProblem<Dims> split{problem, split_k};
    return candidates<DeviceConvBackwardWeight<T, Dims>>(settings, split, [=](const Memory& m) {
        return ConvBackwardWeightArgument<T, Dims>{
            split, in(m.a), in(m.b), static_cast<T*>(m.c), m.workspace, m.workspace_bytes};
    });
}

template <index_t Dims>
bool run_in(Options& options, const std::vector<index_t>& input, Computation computation) {
    const Settings settings(options);
    const ConvProblem<Dims> problem = read_problem<Dims>(options, input);
    const index_t split_k = computation == Computation::ConvBackwardWeight ? options.number("split-k", 1) : 1;
    options.refuse_the_rest();
    const auto found = with_type(settings.type, [&](auto element) {
        return candidates_of<decltype(element)>(settings, problem, computation, split_k);
    });
    return profile(settings, workload_of(problem, computation, settings.type), found);
}

template <Computation Which>
bool run(Options& options) {
    const std::vector<index_t> input = options.numbers("input");
    if (input.size() == 2) return run_in<2>(options, input, Which);
    if (input.size() == 3) return run_in<3>(options, input, Which);
    throw std::runtime_error("--input takes two or three lengths, as in 56x56");
}

const Command commands[] = {
    {"conv-forward", "CONV", run<Computation::ConvForward>},
    {"conv-backward-data", "CONV", run<Computation::ConvBackwardData>},
    {"conv-backward-weight", "CONV [--split-k S]", run<Computation::ConvBackwardWeight>},
};

} // namespace
} // namespace ck_kernels::profiler

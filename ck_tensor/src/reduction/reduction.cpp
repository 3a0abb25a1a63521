// The candidates for reductions: in one pass, or in two where few outputs would leave the GPU idle.
#include "elementwise/tile.hpp"
#include "kernel.hpp"
#include "reduction_kernel.hpp"

namespace ck_tensor {
namespace tiled {
namespace {

// Enough workgroups to fill a large GPU. It is fixed, so that the order of a sum is the same on every one.
constexpr int64_t full_grid = 4096;
// A workgroup's start and end take about as long as so many tiles.
constexpr int64_t overhead = 2;
// The threads that read one run of adjacent packets, as bits.
constexpr int run_bits = 4;

constexpr Tile::Weights by_a{1, 0, 0, 0};

// One launch. Its tile has the kept modes, and then the reduced ones.
struct Pass {
    Tile tile{Modes{}, 1};
    Range kept{}, reduced{};
    Unary a{}, c{};
    Binary op{};
    int64_t splits = 1;

    bool is_reduced(const Bit& bit) const { return bit.mode >= reduced.first; }
    int64_t workgroups() const { return ck_kernels::capped_product(tile.count(kept), splits); }

    // Roughly the time, in that of one tile.
    double cost() const {
        const double turns = static_cast<double>(tile.count(reduced)) / splits + overhead;
        return turns * (workgroups() > full_grid / 4 ? 4.0 * workgroups() / full_grid : 1);
    }

    Status check() const {
        return ck_kernels::check_grid_size(workgroups(), workgroup_size)
            .and_also(tile.count(reduced) <= INT32_MAX - full_grid
                          ? Status::success()
                          : Status::failure("the reduced modes have too many elements"));
    }
};

template <typename In>
Pass pass_of(const Reduction& problem) {
    Modes modes = problem.kept;
    modes.insert(modes.end(), problem.reduced.begin(), problem.reduced.end());
    const size_t kept = problem.kept.size();
    Pass pass{Tile(modes, sizeof(In)), {0, kept}, {kept, modes.size()}, problem.a, problem.c, problem.op};
    Tile& tile = pass.tile;

    // First a run of adjacent elements, whatever its modes, and the reduced bits that tell packets apart.
    for (int bit = 0; bit < lane_bits<In> + run_bits; ++bit) tile.grow({0, modes.size()}, by_a);
    int missing = bits_of(reduction_packets);
    for (const Bit& bit : tile.bits()) missing -= pass.is_reduced(bit);
    for (; missing > 0; --missing) {
        if (!tile.grow(pass.reduced, by_a)) tile.pad();
    }
    // Then kept modes while workgroups are plenty: that gives each more turns, and fewer totals to join.
    while (tile.bits().size() < thread_bits + lane_bits<In> + bits_of(reduction_packets)) {
        const bool plenty = tile.count(pass.kept) >= 2 * full_grid;
        if (plenty && tile.grow(pass.kept, by_a)) continue;
        if (!tile.grow(pass.reduced, by_a) && !tile.grow(pass.kept, by_a)) tile.pad();
    }
    return pass;
}

template <typename R>
R neutral_of(Binary op) {
    return op == Binary::Add ? 0 : op == Binary::Multiply ? 1 : op == Binary::Min ? INFINITY : -INFINITY;
}

// With `partials`, the tile's strides for D are theirs, and `outputs` is how many each split has.
template <typename In, typename T>
Status launch(const Pass& pass, const Call& call, sum_t<T>* partials = nullptr, int64_t outputs = 0) {
    const Tile& tile = pass.tile;
    using R = sum_t<T>;
    Bits kept, reduced;
    for (const Bit& bit : tile.sorted(tile.bits(), A)) (pass.is_reduced(bit) ? reduced : kept).push_back(bit);
    const Bits of_packets(reduced.end() - bits_of(reduction_packets), reduced.end());

    kept = tile.sorted(kept, D);
    Bits order = kept;
    order.insert(order.end(), reduced.begin(), reduced.end() - of_packets.size());
    for (size_t i = 0; i < order.size(); ++i) order[i].place = sizeof(R) * place_of_total(1u << i);
    kept.assign(order.begin(), order.begin() + kept.size());
    order = tile.sorted(order, A);
    order.insert(order.end(), of_packets.begin(), of_packets.end());

    typename ReductionKernel<In, T>::Argument argument{
        tile.grid(pass.kept, by_a),
        tile.grid(pass.reduced, by_a),
        ck_kernels::Divisor::make(static_cast<index_t>(pass.splits)),
        1 << kept.size(),
        static_cast<const In*>(call.inputs[A]),
        static_cast<const T*>(call.inputs[C]),
        static_cast<T*>(call.output),
        partials,
        outputs,
        static_cast<R>(call.alpha.real),
        static_cast<R>(partials ? 0 : call.beta.real),
        neutral_of<R>(pass.op),
        pass.a,
        pass.c,
        pass.op,
        tile.walk(order, A, sizeof(In), tile.has_packets(order, A, lane_bits<In>) ? lane_bits<In> : 0),
        tile.walk(kept, C, sizeof(T), 0),
        tile.walk(kept, D, partials ? sizeof(R) : sizeof(T), 0)};
    // An unaligned A keeps the walk, and so gives the same bits as an aligned one.
    argument.walk_a.packets = argument.walk_a.packets && holds_packets(argument.a);
    return ck_kernels::launch<ReductionKernel<In, T>>(static_cast<index_t>(pass.workgroups()), argument,
                                                      call.stream);
}

template <typename T>
class OnePass final : public Kernel<Reduction> {
public:
    std::string name() const override { return "reduction-one-pass"; }
    Status check(const Reduction& problem) const override { return pass_of<T>(problem).check(); }
    double cost(const Reduction& problem) const override { return pass_of<T>(problem).cost(); }

    Status run(const Reduction& problem, const Call& call) const override {
        const Pass pass = pass_of<T>(problem);
        return pass.check().and_then([&] { return launch<T, T>(pass, call); });
    }
};

// Several workgroups share each output. A second reduction joins their totals, which wait in the workspace.
template <typename T>
class TwoPasses final : public Kernel<Reduction> {
public:
    std::string name() const override { return "reduction-two-passes"; }
    Status check(const Reduction& problem) const override { return Passes(problem).check(); }

    size_t workspace_bytes(const Reduction& problem) const override {
        const Passes passes(problem);
        return passes.check().ok() ? sizeof(R) * passes.first.splits * passes.outputs : 0;
    }

    double cost(const Reduction& problem) const override {
        const Passes passes(problem);
        return passes.first.cost() + passes.second.cost() + overhead;
    }

    Status run(const Reduction& problem, const Call& call) const override {
        const Passes passes(problem);
        Call rest = call;
        rest.inputs[A] = call.workspace;
        const auto partials = static_cast<R*>(call.workspace);
        return passes.check()
            .and_then([&] { return launch<T, T>(passes.first, call, partials, passes.outputs); })
            .and_then([&] { return launch<R, T>(passes.second, rest); });
    }

private:
    using R = sum_t<T>;

    struct Passes {
        Pass first, second;
        int64_t outputs = 1;

        explicit Passes(const Reduction& problem) {
            Reduction to_partials = problem;
            sort_by(to_partials.kept, [](const Mode& mode) { return mode.strides[A]; });
            Reduction from_partials = to_partials;
            // The totals of a split are dense, in A's order.
            for (size_t mode = 0; mode < problem.kept.size(); ++mode) {
                to_partials.kept[mode].strides[D] = from_partials.kept[mode].strides[A] = outputs;
                outputs = ck_kernels::capped_product(outputs, to_partials.kept[mode].length);
            }
            first = pass_of<T>(to_partials);
            const int64_t wanted = full_grid / first.tile.count(first.kept);
            const int64_t worthwhile = first.tile.count(first.reduced) / overhead;
            if (wanted < 2 || worthwhile < 2) return;
            first.splits = wanted < worthwhile ? wanted : worthwhile;
            from_partials.reduced = {Mode{first.splits, {outputs, 0, 0, 0}}};
            from_partials.a = Unary::Identity;
            second = pass_of<R>(from_partials);
        }

        Status check() const {
            return first.splits > 1 ? first.check()
                                    : Status::failure("two passes need few outputs, each of many elements");
        }
    };
};

template <typename T>
Kernels<Reduction> candidates() {
    static const OnePass<T> one_pass;
    static const TwoPasses<T> two_passes;
    return {&one_pass, &two_passes};
}

} // namespace
} // namespace tiled

Kernels<Reduction> reduction_kernels(Type type) {
    if (type == Type::F32) return tiled::candidates<float>();
#if CK_TENSOR_FULL_SET
    if (type == Type::F16) return tiled::candidates<ck_kernels::half_t>();
    if (type == Type::BF16) return tiled::candidates<ck_kernels::bf16_t>();
    if (type == Type::F64) return tiled::candidates<double>();
#endif
    return {};
}

} // namespace ck_tensor

// The candidates for element-wise operations. They share their kernels, and differ in the tile's shape.
#include "elementwise_kernel.hpp"
#include "kernel.hpp"
#include "tile.hpp"

namespace ck_tensor {
namespace tiled {
namespace {

struct Shape {
    const char* name;
    double output_weight; // How many times longer than the inputs' runs the output's should be.
    double cost;
};

// Spreads a tile over the banks of LDS, and leaves its packets whole: any three neighbouring bits of a
// packet's number choose among the eight packets that the banks hold.
template <typename T>
uint32_t place_of_element(uint32_t number) {
    const uint32_t packet = number / lanes<T>;
    return sizeof(T) * (number ^ ((packet >> 3 ^ packet >> 6 ^ packet >> 9) & 7) * lanes<T>);
}

template <typename T>
class TiledElementwise final : public Kernel<Elementwise> {
    using OneInput = ElementwiseKernel<T, 1>;
    using MoreInputs = ElementwiseKernel<T, 3>;

public:
    explicit TiledElementwise(Shape shape) : shape_(shape) {}

    std::string name() const override { return shape_.name; }
    double cost(const Elementwise&) const override { return shape_.cost; }

    Status check(const Elementwise& problem) const override { return check(problem, tile_of(problem)); }

    Status run(const Elementwise& problem, const Call& call) const override {
        const Tile tile = tile_of(problem);
        return check(problem, tile).and_then([&] {
            return problem.inputs == 1 ? launch<OneInput>(problem, call, tile)
                                       : launch<MoreInputs>(problem, call, tile);
        });
    }

private:
    static Status check(const Elementwise& problem, const Tile& tile) {
        return ck_kernels::check_grid_size(tile.count({0, problem.modes.size()}), workgroup_size);
    }

    Tile::Weights weights(const Elementwise& problem) const {
        return {1, problem.inputs > 1 ? 1.0 : 0, problem.inputs > 2 ? 1.0 : 0, shape_.output_weight};
    }

    Tile tile_of(const Elementwise& problem) const {
        Tile tile(problem.modes, sizeof(T));
        const int bits = thread_bits + (problem.inputs == 1 ? OneInput::own_bits : MoreInputs::own_bits);
        for (int bit = 0; bit < bits; ++bit) {
            if (!tile.grow({0, problem.modes.size()}, weights(problem))) tile.pad();
        }
        return tile;
    }

    template <typename Device>
    Status launch(const Elementwise& problem, const Call& call, const Tile& tile) const {
        Bits bits = tile.sorted(tile.bits(), D);
        for (size_t i = 0; i < bits.size(); ++i) bits[i].place = place_of_element<T>(1u << i);
        const auto walk = [&](Tensor tensor, const void* data) {
            const Bits order = tile.sorted(bits, tensor);
            const bool packets = holds_packets(data) && tile.has_packets(order, tensor, lane_bits<T>);
            return tile.walk(order, tensor, sizeof(T), packets ? lane_bits<T> : 0);
        };

        // A line of the cache that two tiles write costs more than one that two read, so they run together.
        Tile::Weights nearness = weights(problem);
        nearness[D] *= 4;

        const Scalar scales[] = {call.alpha, call.beta, call.gamma};
        typename Device::Argument argument{tile.grid({0, problem.modes.size()}, nearness),
                                           problem.inputs,
                                           {},
                                           static_cast<T*>(call.output),
                                           walk(D, call.output)};
        for (int i = 0; i < problem.inputs && i < Device::max_inputs; ++i) {
            argument.inputs[i] = {
                static_cast<const T*>(call.inputs[i]), static_cast<sum_t<T>>(scales[i].real),
                i == A   ? problem.a
                : i == B ? problem.b
                         : problem.c,
                i == C ? problem.abc : problem.ab, walk(static_cast<Tensor>(i), call.inputs[i])};
        }
        return ck_kernels::launch<Device>(argument.grid.tiles, argument, call.stream);
    }

    Shape shape_;
};

template <typename T>
Kernels<Elementwise> candidates() {
    // Above 1, so that the output wins a tie.
    static const TiledElementwise<T> square({"elementwise-square", 1.5, 1});
    static const TiledElementwise<T> long_writes({"elementwise-long-writes", 6, 2});
    static const TiledElementwise<T> long_reads({"elementwise-long-reads", 0.375, 2});
    return {&square, &long_writes, &long_reads};
}

} // namespace
} // namespace tiled

Kernels<Elementwise> elementwise_kernels(Type type) {
    if (type == Type::F32) return tiled::candidates<float>();
#if CK_TENSOR_FULL_SET
    if (type == Type::F16) return tiled::candidates<ck_kernels::half_t>();
    if (type == Type::BF16) return tiled::candidates<ck_kernels::bf16_t>();
    if (type == Type::F64) return tiled::candidates<double>();
#endif
    return {};
}

} // namespace ck_tensor

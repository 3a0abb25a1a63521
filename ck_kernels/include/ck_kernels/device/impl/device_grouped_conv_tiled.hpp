#pragma once

#include "ck_kernels/device/device_grouped_conv.hpp"
#include "ck_kernels/device/impl/instance_checks.hpp"
#include "ck_kernels/grid/gridwise_conv.hpp"

namespace ck_kernels {

namespace detail {

template <typename T, typename Tile, bool LargeTensors, typename Kernel>
struct ConvLauncher {
    template <index_t Dims>
    static Status check(const ConvProblem<Dims>& problem, index_t splits = 1) {
        return check_device<Tile>().and_also(check_conv_problem<T, LargeTensors>(problem)).and_then([&] {
            return check_grid_size(workgroups(problem, splits), Tile::threads);
        });
    }

    template <index_t Dims>
    static Status run(const ConvWork<T, Dims>& work, Stream stream) {
        return check(work.problem, work.splits)
            .and_also(check_pointers(work.a, work.b, work.c))
            .and_then([&] {
                return launch<Kernel>(static_cast<index_t>(workgroups(work.problem, work.splits)), work,
                                      stream);
            });
    }

    template <index_t Dims>
    static long_index_t workgroups(const ConvProblem<Dims>& problem, index_t splits) {
        return capped_product(Kernel::tiles(problem), long_index_t{problem.groups} * splits);
    }
};

} // namespace detail

template <typename T, index_t Dims, typename Tile = SmallTile, bool LargeTensors = false>
class DeviceConvForwardTiled final : public DeviceConvForward<T, Dims> {
    using Launcher = detail::ConvLauncher<T, Tile, LargeTensors,
                                          typename GridwiseConv<T, Dims, Tile, LargeTensors>::Forward>;

public:
    InstanceInfo info() const override { return describe_instance<Tile, LargeTensors>("implicit-gemm"); }
    Status check(const ConvProblem<Dims>& problem) const override { return Launcher::check(problem); }

    Status run(const ConvForwardArgument<T, Dims>& argument, Stream stream = nullptr) const override {
        const auto& [problem, input, weight, output] = argument;
        return Launcher::run(ConvWork<T, Dims>{problem, 1, input, weight, output, nullptr}, stream);
    }
};

template <typename T, index_t Dims, typename Tile = SmallTile, bool LargeTensors = false>
class DeviceConvBackwardDataTiled final : public DeviceConvBackwardData<T, Dims> {
    using Grid = GridwiseConv<T, Dims, Tile, LargeTensors>;
    using Launcher = detail::ConvLauncher<T, Tile, LargeTensors, typename Grid::BackwardData>;
    using ByClass = detail::ConvLauncher<T, Tile, LargeTensors, typename Grid::BackwardDataByClass>;

public:
    InstanceInfo info() const override { return describe_instance<Tile, LargeTensors>("implicit-gemm"); }
    Status check(const ConvProblem<Dims>& problem) const override { return Launcher::check(problem); }

    Status run(const ConvBackwardDataArgument<T, Dims>& argument, Stream stream = nullptr) const override {
        const auto& [problem, output, weight, input] = argument;
        const ConvWork<T, Dims> work{problem, 1, output, weight, input, nullptr};
        // The classes may have more tiles than one launch takes, even where the whole input has not.
        const bool by_class = ByClass::check(problem).ok() && Grid::BackwardDataByClass::saves_work(problem);
        return by_class ? ByClass::run(work, stream) : Launcher::run(work, stream);
    }
};

template <typename T, index_t Dims, typename Tile = SmallTile, bool LargeTensors = false>
class DeviceConvBackwardWeightTiled final : public DeviceConvBackwardWeight<T, Dims> {
    using Problem = ConvBackwardWeightProblem<Dims>;
    using Launcher = detail::ConvLauncher<T, Tile, LargeTensors,
                                          typename GridwiseConv<T, Dims, Tile, LargeTensors>::BackwardWeight>;

public:
    InstanceInfo info() const override { return describe_instance<Tile, LargeTensors>("implicit-gemm"); }

    Status check(const Problem& problem) const override {
        return Launcher::check(problem.conv).and_then([&] {
            if (problem.split_k < 1 || problem.split_k > 65536)
                return Status::failure("split_k must be between 1 and 65536");
            if (splits(problem) == 1) return Status::success();
            return Launcher::check(problem.conv, splits(problem))
                .and_also(check_grid_size(sum_workgroups(problem), SumSplits<T>::threads));
        });
    }

    size_t workspace_bytes(const Problem& problem) const override {
        if (!check(problem).ok() || splits(problem) == 1) return 0;
        return sizeof(float) * splits(problem) * problem.conv.weight_size();
    }

    Status run(const ConvBackwardWeightArgument<T, Dims>& argument, Stream stream = nullptr) const override {
        const Problem& problem = argument.problem;
        const Status status = check(problem).and_also(
            check_workspace(argument.workspace, argument.workspace_bytes, workspace_bytes(problem)));
        if (!status.ok()) return status;

        const ConvWork<T, Dims> work{
            problem.conv,   splits(problem),          argument.output_gradient,
            argument.input, argument.weight_gradient, static_cast<float*>(argument.workspace)};
        return Launcher::run(work, stream).and_then([&] {
            if (work.splits == 1) return Status::success();
            return launch<SumSplits<T>>(static_cast<index_t>(sum_workgroups(problem)),
                                        {work.partials, work.c, problem.conv.weight_size(), work.splits},
                                        stream);
        });
    }

private:
    static index_t splits(const Problem& problem) {
        const index_t steps =
            GridwiseGemm<Tile>::step_count(static_cast<index_t>(problem.conv.output_pixels()));
        return problem.split_k < steps ? problem.split_k : steps;
    }

    static long_index_t sum_workgroups(const Problem& problem) {
        return (problem.conv.weight_size() - 1) / SumSplits<T>::threads + 1;
    }
};

} // namespace ck_kernels

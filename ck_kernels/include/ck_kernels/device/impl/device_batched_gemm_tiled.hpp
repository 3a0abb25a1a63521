#pragma once

#include "ck_kernels/device/device_batched_gemm.hpp"
#include "ck_kernels/device/impl/instance_checks.hpp"
#include "ck_kernels/grid/matrix_views.hpp"

namespace ck_kernels {

template <typename T, Layout ALayout = Layout::RowMajor, Layout BLayout = Layout::RowMajor,
          typename Tile = SmallTile, bool LargeTensors = false>
class DeviceBatchedGemmTiled final : public DeviceBatchedGemm<T, ALayout, BLayout> {
    using Core = GridwiseGemm<Tile>;

public:
    // One workgroup for each tile of each batch.
    struct Kernel {
        using Argument = BatchedGemmArgument<T>;
        static constexpr index_t threads = Tile::threads, resident = Tile::resident;

        static CK_KERNELS_DEVICE void run(const Argument& argument) {
            const BatchedGemmProblem& problem = argument.problem;
            const auto tiles = static_cast<index_t>(Core::tile_count(problem.gemm.m, problem.gemm.n));
            const index_t batch = wave_read_first_lane(workgroup_id() / tiles);
            const auto views = MatrixViews<T, ALayout, BLayout, LargeTensors>::of(
                {problem.gemm, argument.a + batch * problem.batch_stride_a,
                 argument.b + batch * problem.batch_stride_b, argument.c + batch * problem.batch_stride_c});
            Core::compute_tile(views.a, views.b, views.c, problem.gemm.k, workgroup_id() - batch * tiles);
        }
    };

    InstanceInfo info() const override { return describe_instance<Tile, LargeTensors>("batched"); }

    Status check(const BatchedGemmProblem& problem) const override {
        return check_device<Tile>()
            .and_also(check_gemm_problem<T, ALayout, BLayout, LargeTensors>(problem.gemm))
            .and_then([&] { return check_batches(problem); });
    }

    Status run(const BatchedGemmArgument<T>& argument, Stream stream = nullptr) const override {
        return check(argument.problem)
            .and_also(check_pointers(argument.a, argument.b, argument.c))
            .and_then([&] {
                return launch<Kernel>(static_cast<index_t>(workgroups(argument.problem)), argument, stream);
            });
    }

private:
    static Status check_batches(const BatchedGemmProblem& problem) {
        const GemmShapes shapes = GemmShapes::of(problem.gemm, ALayout, BLayout);
        if (problem.batches < 1) return Status::failure("batches must be positive");
        if (problem.batch_stride_a < 0 || problem.batch_stride_b < 0 || problem.batch_stride_c < 0) {
            return Status::failure("batch strides must not be negative");
        }
        if (problem.batches > 1 && problem.batch_stride_c < shapes.c.span()) {
            return Status::failure("batch_stride_c is less than the span of one C");
        }
        const auto check_size = [&](MatrixShape one, long_index_t stride) {
            return check_tensor_size<T, LargeTensors>(capped_product(problem.batches - 1, stride) +
                                                      one.span());
        };
        return check_size(shapes.a, problem.batch_stride_a)
            .and_also(check_size(shapes.b, problem.batch_stride_b))
            .and_also(check_size(shapes.c, problem.batch_stride_c))
            .and_also(check_grid_size(workgroups(problem), Tile::threads));
    }

    static long_index_t workgroups(const BatchedGemmProblem& problem) {
        return capped_product(problem.batches, Core::tile_count(problem.gemm.m, problem.gemm.n));
    }
};

} // namespace ck_kernels

#include "ck_kernels/instances/batched_gemm.hpp"
#include "ck_kernels/instances/gemm.hpp"
#include "gemm_options.hpp"

namespace ck_kernels::profiler {
namespace {

bool run_gemm(Options& options) {
    const Settings settings(options);
    const GemmOptions gemm(options);
    options.refuse_the_rest();
    const auto argument = [&](auto a, auto b, auto c, const Memory&) {
        return GemmArgument<std::remove_pointer_t<decltype(c)>>{gemm.problem, a, b, c};
    };
    return profile(settings, gemm.workload(settings.type),
                   gemm.candidates<DeviceGemm>(settings, gemm.problem, argument));
}

bool run_batched(Options& options) {
    const Settings settings(options);
    const GemmOptions gemm(options);
    const index_t batches = options.number("batches");
    options.refuse_the_rest();
    const Workload workload = gemm.workload(settings.type, batches < 1 ? 1 : batches);
    const BatchedGemmProblem problem{gemm.problem, batches, workload.a.batch_stride, workload.b.batch_stride,
                                     workload.c.batch_stride};
    const auto argument = [&](auto a, auto b, auto c, const Memory&) {
        return BatchedGemmArgument<std::remove_pointer_t<decltype(c)>>{problem, a, b, c};
    };
    return profile(settings, workload, gemm.candidates<DeviceBatchedGemm>(settings, problem, argument));
}

const Command commands[] = {{"gemm", "GEMM", run_gemm}, {"batched-gemm", "GEMM --batches B", run_batched}};

} // namespace
} // namespace ck_kernels::profiler

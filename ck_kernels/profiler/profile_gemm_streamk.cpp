#include "ck_kernels/instances/gemm_streamk.hpp"
#include "gemm_options.hpp"

namespace ck_kernels::profiler {
namespace {

bool run(Options& options) {
    const Settings settings(options);
    const GemmOptions gemm(options);
    const StreamKProblem problem{gemm.problem, options.number("workgroups", 256)};
    options.refuse_the_rest();
    const auto argument = [&](auto a, auto b, auto c, const Memory& memory) {
        return StreamKArgument<std::remove_pointer_t<decltype(c)>>{
            problem, a, b, c, memory.workspace, memory.workspace_bytes};
    };
    return profile(settings, gemm.workload(settings.type),
                   gemm.candidates<DeviceGemmStreamK>(settings, problem, argument));
}

const Command command("streamk-gemm", "GEMM [--workgroups W]", run);

} // namespace
} // namespace ck_kernels::profiler

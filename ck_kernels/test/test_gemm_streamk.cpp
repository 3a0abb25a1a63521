// Stream-K's partition and its limits. Its results are checked with the other operations', in shapes.cmake.
#include "ck_kernels/grid/gridwise_gemm_streamk.hpp"
#include "ck_kernels/instances/gemm_streamk.hpp"
#include "harness.hpp"

using namespace ck_kernels;
using namespace ck_kernels::test;

int main() {
    for (index_t workgroups = 1; workgroups <= 35; ++workgroups) {
        const StreamKPartition shares{35, 7, workgroups};
        for (index_t step = 0; step < 35; ++step) {
            const index_t owner = shares.owner(step);
            require(shares.share_begin(owner) <= step && step < shares.share_begin(owner + 1),
                    "a step is in its owner's share");
        }
    }

    float* data = zeros(1);
    const GemmProblem one{1, 1, 1, 1, 1, 1};
    for (const auto* instance : get_instances<DeviceGemmStreamK<float, Row, Row>>()) {
        require_rejected(instance->check({one, 0}), "workgroups");
        require_rejected(instance->check({one, 65537}), "workgroups");
        if (instance->workspace_bytes({one, 1}))
            require_rejected(instance->run({{one, 1}, data, data, data, nullptr, 0}), "workspace");
    }
}
